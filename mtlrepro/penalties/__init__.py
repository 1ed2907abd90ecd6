"""The value and proximal operator of each penalty."""
