"""Scores how well two short answers agree."""
