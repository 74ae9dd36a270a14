"""The pilot on real Nav2, judged by the base's true pose and by `cmd_vel`."""
