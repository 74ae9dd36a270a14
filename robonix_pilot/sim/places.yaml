# Where the robot stands in each room. The pilot draws its goals in RViz from this.
frame: map
places:
  kitchen: {x: 2.0, y: 6.2, yaw_deg: 90}
  living_room: {x: 2.0, y: 1.8, yaw_deg: -90}
  bedroom: {x: 6.0, y: 1.8, yaw_deg: -90}
  office: {x: 6.0, y: 6.2, yaw_deg: 90}
  dock: {x: 7.4, y: 4.0, yaw_deg: 0}
