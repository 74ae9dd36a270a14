# An example policy, for the simulated robot:
#
#   robonix-pilot demo --policy-file policy.yaml
#
# `match` is a glob over contract ids; an entry of a capabilities file has the id
# robonix/ros/NAME. Where rules disagree, the later one wins. The pilot enforces them in code, and
# does not start if this file does not load.
rules:
  # Keep out of the bedroom. A value outside a limit is refused, never adjusted.
  # A number takes `min` and `max`, and a nested argument is written `command.forward_m`.
  - match: robonix/ros/navigate
    timeout_s: 120
    limits:
      room: {enum: [kitchen, living_room, office, dock]}

  # Wait for an operator before picking anything up.
  - match: robonix/ros/pick
    needs_approval: true

  # Hide a capability from the model, and refuse it if it is called all the same.
  - match: "*/find_objects"
    deny: true
