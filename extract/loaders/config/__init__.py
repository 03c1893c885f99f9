"""Finding and reading what configures a loader, in any tool's format."""
