"""`poplink lookup`, for spark-submit."""

import sys

from poplink.cli import main

main(["lookup", *sys.argv[1:]])
