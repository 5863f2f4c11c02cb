"""What the user knows beside the rows: requirements on the formula, and units."""
