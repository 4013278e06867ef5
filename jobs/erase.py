"""`poplink erase`, for spark-submit."""

import sys

from poplink.cli import main

main(["erase", *sys.argv[1:]])
