"""`poplink rollback`, for spark-submit."""

import sys

from poplink.cli import main

main(["rollback", *sys.argv[1:]])
