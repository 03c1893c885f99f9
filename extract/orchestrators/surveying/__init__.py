"""Which evaluations a build makes, and what it remembers of them."""
