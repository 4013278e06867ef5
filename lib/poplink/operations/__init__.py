"""What a linkage unit does with its repository: link, seed, correct, decide, export, roll back and maintain."""
