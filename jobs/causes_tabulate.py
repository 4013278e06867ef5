"""`poplink causes tabulate`, for spark-submit."""

import sys

from poplink.cli import main

main(["causes", "tabulate", *sys.argv[1:]])
