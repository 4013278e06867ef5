"""`poplink evaluate`, for spark-submit."""

import sys

from poplink.cli import main

main(["evaluate", *sys.argv[1:]])
