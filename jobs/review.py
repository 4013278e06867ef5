"""`poplink review`, for spark-submit."""

import sys

from poplink.cli import main

main(["review", *sys.argv[1:]])
