"""A site's history in SQLite."""
