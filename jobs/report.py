"""`poplink report`, for spark-submit."""

import sys

from poplink.cli import main

main(["report", *sys.argv[1:]])
