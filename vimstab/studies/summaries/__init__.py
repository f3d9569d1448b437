"""The tables and forecasts that several kinds of study share."""
