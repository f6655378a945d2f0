"""The baseline of the undamaged structure, and how it is learned."""
