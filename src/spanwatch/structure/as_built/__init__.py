"""The structure as it may have been built and damaged, with the derivatives of its readings."""
