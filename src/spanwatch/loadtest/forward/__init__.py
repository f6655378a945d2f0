"""Forward models of a load test: our finite-element model, or another solver's table."""
