"""Differential equations from measured paths."""
