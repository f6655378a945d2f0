"""Operational modal analysis: natural frequencies, damping and mode shapes from the response alone."""
