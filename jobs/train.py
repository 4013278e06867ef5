"""`poplink train`, for spark-submit."""

import sys

from poplink.cli import main

main(["train", *sys.argv[1:]])
