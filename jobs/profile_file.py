"""`poplink profile`, for spark-submit."""

import sys

from poplink.cli import main

main(["profile", *sys.argv[1:]])
