"""What a search is given: the rows, and which formulas are allowed."""
