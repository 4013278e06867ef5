"""`poplink causes review`, for spark-submit."""

import sys

from poplink.cli import main

main(["causes", "review", *sys.argv[1:]])
