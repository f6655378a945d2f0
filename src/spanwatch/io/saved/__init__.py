"""Saved baselines and estimators."""
