"""From files to konstruct-out/: when to build, filling the store, and the files beside it."""
