"""The vibration paper's method: fuzzy c-means on AR coefficients."""
