"""`python -m konstruct`."""

from .cli import main

main()
