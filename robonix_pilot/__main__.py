"""`python -m robonix_pilot` is `robonix-pilot`."""

import sys

from robonix_pilot.cli.main import main

sys.exit(main())
