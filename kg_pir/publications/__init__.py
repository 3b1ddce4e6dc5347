"""All the readings of one publication, merged and corrected."""
