routines:
  - {name: beeping, every_s: 0.5, when_busy: wait, program: beep()}
  - {name: travel, arguments: &order {order: {type: string}}, program: drive(order=order)}
  - {name: careful, arguments: *order, program: grip(order=order)}
  - {name: forbidden, arguments: *order, program: grip(order=order)}
  - {name: chore, arguments: *order, task: "job 0: grip {order}"}

  - {name: via_travel, arguments: *order, program: travel(order=order)}
  - {name: via_careful, arguments: *order, program: careful(order=order)}
  - {name: via_forbidden, arguments: *order, program: forbidden(order=order)}
