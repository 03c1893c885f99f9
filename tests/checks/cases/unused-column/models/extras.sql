select id, colour, size from raw_extras
