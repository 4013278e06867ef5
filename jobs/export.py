"""`poplink export`, for spark-submit."""

import sys

from poplink.cli import main

main(["export", *sys.argv[1:]])
