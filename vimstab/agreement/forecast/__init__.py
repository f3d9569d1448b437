"""The stability of larger forests, forecast from a pilot."""
