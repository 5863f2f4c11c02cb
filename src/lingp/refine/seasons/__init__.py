"""A trend with cycles, built wave by wave as a rival to a search's finds."""
