"""A study plans forests and summarises their scores."""
