"""Time stamps, sampling rates and gaps."""
