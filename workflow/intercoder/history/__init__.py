"""One record of what was tried, seen and changed in a study, and what must be disclosed."""
