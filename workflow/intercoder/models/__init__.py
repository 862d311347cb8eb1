"""Providers, the response cache and cost."""
