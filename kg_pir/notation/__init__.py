"""How patents write things: numbers, dates, codes, figure labels, words and molecules."""
