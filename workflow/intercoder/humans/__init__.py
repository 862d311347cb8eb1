"""Work with human coders: their sample, their sheets, and settling their disagreements."""
