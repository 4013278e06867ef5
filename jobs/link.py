"""`poplink link`, for spark-submit."""

import sys

from poplink.cli import main

main(["link", *sys.argv[1:]])
