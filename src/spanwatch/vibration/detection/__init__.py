"""The default damage detector: ARX models, environmental variability, thresholds and localisation."""
