"""`poplink synth deaths`, for spark-submit."""

import sys

from poplink.cli import main

main(["synth", "deaths", *sys.argv[1:]])
