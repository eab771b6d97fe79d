"""python -m headlight"""

import sys

from . import run_command

sys.exit(run_command(sys.argv[1:]))
