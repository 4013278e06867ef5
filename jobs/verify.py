"""`poplink verify`, for spark-submit."""

import sys

from poplink.cli import main

main(["verify", *sys.argv[1:]])
