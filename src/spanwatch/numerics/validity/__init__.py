"""Samples that no structure made: clipped, filled in, repeated or joined."""
