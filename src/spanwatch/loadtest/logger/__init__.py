"""Static readings from a logger's record of a load test."""
