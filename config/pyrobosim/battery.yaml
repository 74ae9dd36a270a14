# For goals in world 4, whose battery runs down. The task is paused, and goes on after the charge.
routines:
  - name: charge
    description: Drive to the charger.
    priority: 1
    # The charger is behind a door. To open that takes an empty hand, and can take several tries.
    when: >
      state.w.robots[0].battery_level <
      (state.w.doors.exists(d, d.name.contains('closet') && d.is_open) ? 40 : 85)
    rearm_s: 0
    goal: (robot_at charger)
