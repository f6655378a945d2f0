"""Trucks, the decks and paths that they drive on, and what a load rating needs to be told."""
