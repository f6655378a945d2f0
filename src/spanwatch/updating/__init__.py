"""Bayesian model updating and damage identification, for any readings and any forward model."""
