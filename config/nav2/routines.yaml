# Routines for the Nav2 capabilities. They need policy.yaml, and the places that they name.
routines:
  - name: patrol
    description: Visit each place of the round.
    cron: "*/30 * * * *"
    program: |
      for place in ["kitchen", "door", "home"]:
          go_to_place(place=place)

  - name: go_home
    description: Drive home before the battery is empty.
    when: state.battery.percent < 20
    program: go_to_place(place="home")
