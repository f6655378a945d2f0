"""Checks for mistakes in the readings and in the reference test."""
