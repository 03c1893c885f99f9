"""From `Sync`s to statements: which known table each stream fills, and with what."""
