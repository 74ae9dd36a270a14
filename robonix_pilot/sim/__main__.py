import sys

from robonix_pilot.cli.sim import main

sys.exit(main(sys.argv[1:]))
