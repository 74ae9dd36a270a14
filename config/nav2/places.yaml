# The places that the robot can be sent to by name. x and y are in metres; yaw_deg is optional.
# The pilot never writes to this file: places that it is told to remember go to its state folder.
frame: map
places:
  home: {x: 0.0, y: 0.0, yaw_deg: 0}  # the map's origin, which is where mapping began
  # kitchen: {x: 3.2, y: -1.5, yaw_deg: 90}
