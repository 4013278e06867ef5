"""Matching: from records to weighted pairs, and through `poplink.grouping` to people."""
