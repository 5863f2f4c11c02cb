"""The compiled generations of the genetic search."""
