"""Cohorts: simulated, open, or read from a user's files."""
