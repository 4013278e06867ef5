"""`poplink group`, for spark-submit."""

import sys

from poplink.cli import main

main(["group", *sys.argv[1:]])
