"""Fitting a user's own equations: starts, the polish, doubts, and constants for each group."""
