"""Simulated structures with known damage."""
