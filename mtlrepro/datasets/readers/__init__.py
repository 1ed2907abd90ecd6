"""Readers for users' own files.

A file goes one way: `files` finds its header, `cells` tells numbers from text, and `table` ties
rows to subjects. Each reader builds on a `Table`, and writes what it chose in a `Report`.
"""
