"""The report on identified modes."""
