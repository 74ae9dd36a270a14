"""The planners that come with the pilot. Each stands on the port in `core.planner`."""
