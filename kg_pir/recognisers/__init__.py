"""What a figure is, and what it says, as told from its pixels."""
