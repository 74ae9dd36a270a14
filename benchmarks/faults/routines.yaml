routines:
  - {name: beeping, every_s: 0.5, when_busy: wait, program: beep()}
