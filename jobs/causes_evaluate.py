"""`poplink causes evaluate`, for spark-submit."""

import sys

from poplink.cli import main

main(["causes", "evaluate", *sys.argv[1:]])
