"""Estimate each member's loss of stiffness from a static load test."""
