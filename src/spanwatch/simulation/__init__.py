"""Simulated vibration records: the simulator, its excitation and its sensor faults."""
