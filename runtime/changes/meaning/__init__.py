"""What a relation's statements mean, as terms, and how two meanings differ."""
