"""Ask, parse and ask again: the one loop that every caller uses."""
