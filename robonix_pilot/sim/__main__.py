import sys

from robonix_pilot.sim.command import main

sys.exit(main(sys.argv[1:]))
