# The four problems of the ROSCon 2024 deliberation workshop. Each needs the world of its number.
routines:
  - name: top_up
    description: Drive to the charger, unless the battery is nearly full.
    program: |
      if read_robot_state()["battery_level"] < 90:
          navigate(target="charger")
  - name: open_at
    description: Drive to a door or a piece of furniture, and open it.
    arguments: {target: {type: string}}
    program: |
      top_up()
      navigate(target=target)
      open_here()
  - name: close_at
    description: Drive to a door or a piece of furniture, and close it.
    arguments: {target: {type: string}}
    program: |
      top_up()
      navigate(target=target)
      close_here()
  - name: carry
    description: Take an object from an open piece of furniture to another.
    arguments: {thing: {type: string}, target: {type: string}}
    program: |
      top_up()
      known = things()
      navigate(target=known["places"][known["names"].index(thing)])
      pick(thing=thing)
      navigate(target=target)
      place()

  - name: problem_1
    description: Put the snacks on the table.
    program: carry(thing="snacks0", target="table")
  - name: problem_2
    description: Put all waste in the dumpster, and close it.
    program: |
      open_at(target="hall_dining_trash")
      open_at(target="dumpster")
      for name in things()["names"]:
          if name.startswith("waste"):
              carry(thing=name, target="dumpster")
      close_at(target="dumpster")
  - name: problem_3
    description: Put bread and butter on the table, and close the pantry and the fridge.
    program: |
      for thing, storage in [("bread0", "pantry"), ("butter0", "fridge")]:
          open_at(target=storage)
          carry(thing=thing, target="table")
          close_at(target=storage)
  - name: problem_4
    description: Solve problems 2 and 3 on a battery that runs down.
    program: |
      open_at(target="hall_dining_closet")  # the charger is behind it
      problem_3()
      problem_2()
