"""From a search's program to the formula that a person would write."""
