"""Backups, checks, exports and imports."""
