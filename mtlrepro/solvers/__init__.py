"""Solvers that stop on a duality gap."""
