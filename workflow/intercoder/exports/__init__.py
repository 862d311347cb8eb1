"""The coded corpus as one wide table, for spreadsheets and statistics programs."""
