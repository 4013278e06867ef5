"""`poplink explain`, for spark-submit."""

import sys

from poplink.cli import main

main(["explain", *sys.argv[1:]])
