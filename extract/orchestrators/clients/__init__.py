"""What a task talks to: databases, the shell and loaders."""
