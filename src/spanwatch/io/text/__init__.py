"""Delimited text tables, such as CSV files: sniffing, reading and writing."""
