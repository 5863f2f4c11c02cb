"""Testing a fit on rows that it did not see: splits and cross-validation."""
