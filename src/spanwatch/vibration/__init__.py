"""Find and place damage from vibration records."""
