"""`poplink causes train`, for spark-submit."""

import sys

from poplink.cli import main

main(["causes", "train", *sys.argv[1:]])
