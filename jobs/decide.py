"""`poplink decide`, for spark-submit."""

import sys

from poplink.cli import main

main(["decide", *sys.argv[1:]])
