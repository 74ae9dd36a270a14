# The robot of `demo --web`. It can also drive to a tap on the map, and to the places saved there.
include: ../seeing.yaml

capabilities:
  - name: go_to_point
    description: Drive to coordinates on the map. Use it only with coordinates that you were given.
    arguments:
      x: {type: number, description: metres}
      y: {type: number, description: metres}
    action:
      name: navigate
      type: robonix_pilot/action/SimNavigate
      message: {room: [$x, $y]}
      feedback: &on_the_way {in: $current_room, metres_left: $distance_remaining}
    moves: base
    background: true

  - name: go_to_place
    description: Drive to a place that was saved. For a room or the dock, use navigate.
    arguments:
      place: {type: place}
    action:
      name: navigate
      type: robonix_pilot/action/SimNavigate
      message: {room: [$place.x, $place.y]}
      feedback: *on_the_way
    moves: base
    background: true

  - name: remember
    description: Save the place where the robot stands, under a name.
    remember: {tf: {frame: map, child: base_link}}
