"""`poplink extract`, for spark-submit."""

import sys

from poplink.cli import main

main(["extract", *sys.argv[1:]])
