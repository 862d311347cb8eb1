"""The steps that the workflow's rules run, up to the merged answers."""
