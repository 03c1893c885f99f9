"""From Datalog text to a checked program."""
