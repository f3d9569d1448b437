"""Joining a sample sheet to the data."""
