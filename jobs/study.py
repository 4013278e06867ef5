"""`poplink study`, for spark-submit."""

import sys

from poplink.cli import main

main(["study", *sys.argv[1:]])
