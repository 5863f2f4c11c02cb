"""The compiled annealing chain."""
