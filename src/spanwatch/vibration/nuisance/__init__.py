"""What changes a record and not the structure: machinery, sensor noise, and a common shift of frequency."""
