"""`robonix-pilot demo`: a pilot drives the simulated robot."""

from pathlib import Path

CONSOLE_FILE = Path(__file__).with_name("capabilities.yaml")
ROUTINES_FILE = CONSOLE_FILE.with_name("routines.yaml")
