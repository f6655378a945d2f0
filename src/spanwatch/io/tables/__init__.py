"""Tables whose columns are found by name: readings, conditions, scenarios and sensor layouts."""
