# The capabilities, and one more that gives all that world.yaml needs.
include: capabilities.yaml
capabilities:
  - name: get_world
    description: List the robots, furniture, doors and objects.
    service:
      name: request_world_state
      type: pyrobosim_msgs/srv/RequestWorldState
      message: {robot: robot}
      result:
        {robots: $state.robots, furniture: $state.locations, doors: $state.hallways,
         objects: $state.objects}
    read_only: true
