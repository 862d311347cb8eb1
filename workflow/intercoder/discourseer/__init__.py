"""Discourseer's formats, in and out."""
