"""Ongoing record linkage and multiple cause-of-death coding on PySpark."""
