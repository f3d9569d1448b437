"""Score vectors become stability indices, ranks and forecasts."""
