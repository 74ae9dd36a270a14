import sys

from robonix_pilot.cli.executor import main

sys.exit(main(sys.argv[1:]))
