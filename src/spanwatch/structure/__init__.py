"""The finite-element model of a frame or truss."""
