"""`poplink changes`, for spark-submit."""

import sys

from poplink.cli import main

main(["changes", *sys.argv[1:]])
