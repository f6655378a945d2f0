"""Simulated vibration records: the simulator, its excitation and traffic, its data logger and its sensor faults."""
