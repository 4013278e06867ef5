"""`poplink synth admissions`, for spark-submit."""

import sys

from poplink.cli import main

main(["synth", "admissions", *sys.argv[1:]])
