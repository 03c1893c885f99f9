"""Facts that only a check needs, so that a build does not pay for them.

A check's header names a module here with `@facts`. Its `facts(store, inputs)` gets the rows that
konstruct.toml gave, and returns those of the check's other inputs.
"""
