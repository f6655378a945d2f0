"""Results as figures, and as pages that work offline."""
