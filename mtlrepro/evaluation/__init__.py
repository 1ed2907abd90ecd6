"""Metrics, splits, tuning and comparisons."""
