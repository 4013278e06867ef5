"""`poplink history`, for spark-submit."""

import sys

from poplink.cli import main

main(["history", *sys.argv[1:]])
