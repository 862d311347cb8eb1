# Exports and sheets for coders.
