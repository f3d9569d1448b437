"""Work on a request's own bytes, done in a process that can die without harm to the API."""
