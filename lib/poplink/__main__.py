"""`python -m poplink`."""

from poplink.cli import main

main()
