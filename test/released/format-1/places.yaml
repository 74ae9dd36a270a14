frame: map
places:
  kitchen: {x: 3.2, y: -1.5, yaw_deg: 90}
  front door: {x: 0.5, y: 2.0}
  home: {x: 0, y: 0}
