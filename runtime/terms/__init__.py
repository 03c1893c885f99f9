"""Business terms and the ontology."""
