"""`poplink seed`, for spark-submit."""

import sys

from poplink.cli import main

main(["seed", *sys.argv[1:]])
