"""A simulated robot in a small flat. From outside it looks like any ROS robot."""

from pathlib import Path

CAPABILITIES_FILE = Path(__file__).with_name("capabilities.yaml")
CAMERA_TOPIC = "camera/image_raw"
STATE_SERVICE = "sim/state"
SEEING_FILE = CAPABILITIES_FILE.with_name("seeing.yaml")
WORLD_FILE = CAPABILITIES_FILE.with_name("world.yaml")
