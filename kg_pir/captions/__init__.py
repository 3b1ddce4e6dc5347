"""Text to captions, their parses and the names of parts."""
