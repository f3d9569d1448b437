"""Scores against what chance alone would give."""
