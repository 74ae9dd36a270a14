import sys

from robonix_pilot.executor.command import main

sys.exit(main(sys.argv[1:]))
