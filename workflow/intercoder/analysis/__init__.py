"""From the coded answers to the rows of each table of results; no files."""
