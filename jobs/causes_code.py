"""`poplink causes code`, for spark-submit."""

import sys

from poplink.cli import main

main(["causes", "code", *sys.argv[1:]])
