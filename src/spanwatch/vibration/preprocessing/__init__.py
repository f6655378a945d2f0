"""From a record to its features: channel matching, screening, frequency bands and cross-spectra."""
