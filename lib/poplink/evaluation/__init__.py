"""How good a linkage is, against the truth."""
