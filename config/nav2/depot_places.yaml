# Places in the depot that comes with Nav2, for nav2_sim.launch.py.
frame: map
places:
  home: {x: 0.0, y: 0.0, yaw_deg: 0}
  kitchen: {x: 3.0, y: -1.5, yaw_deg: -90}
  office: {x: -3.0, y: 3.0, yaw_deg: 180}
  loading bay: {x: 6.0, y: 1.0, yaw_deg: 0}
