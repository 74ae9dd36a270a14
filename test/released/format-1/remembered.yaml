# Places that the robot was told to remember. Edit only while it is not running.
places:
  窗 window: {frame: map, x: 1.5, y: -2.0, yaw_deg: 90.0}
