"""`poplink demo`, for spark-submit. Its folder is local, so it needs a local master."""

import sys

from poplink.cli import main

main(["demo", *sys.argv[1:]])
