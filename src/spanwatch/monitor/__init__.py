"""Watch a folder, keep the history, and raise alerts."""
