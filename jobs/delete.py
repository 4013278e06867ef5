"""`poplink delete`, for spark-submit."""

import sys

from poplink.cli import main

main(["delete", *sys.argv[1:]])
