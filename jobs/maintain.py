"""`poplink maintain`, for spark-submit."""

import sys

from poplink.cli import main

main(["maintain", *sys.argv[1:]])
