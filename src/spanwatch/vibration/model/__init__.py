"""Which member, and how much: the changes in the modes, as readings of a finite-element model."""
