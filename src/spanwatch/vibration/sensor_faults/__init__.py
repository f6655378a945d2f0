"""Sensor fault detection and isolation."""
