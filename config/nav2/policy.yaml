# Guards for the Nav2 capabilities. Change the zone to one of your map's.
# It holds for everything that moves the base, also for what no rule names.
state:
  battery: battery
  pose: where_am_i

zones:
  lab: [[3, -2.5], [4.5, -2.5], [4.5, -1], [3, -1]]

rules:
  - match: go_to_*
    require: state.battery.percent >= 10 && !inside(goal, 'lab')
    while: state.battery.percent >= 5
    ensure: distance(state.pose, goal) < 0.5
  - match: visit_places
    require: state.battery.percent >= 10 && !inside(goal, 'lab')
    while: state.battery.percent >= 5
