"""Records that are assessed block by block."""
