"""Influence lines from a truck that crosses slowly, without stopping at each position."""
