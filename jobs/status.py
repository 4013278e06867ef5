"""`poplink status`, for spark-submit."""

import sys

from poplink.cli import main

main(["status", *sys.argv[1:]])
