"""The methods section for a paper."""
