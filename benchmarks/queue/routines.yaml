# The robot's gauge is low for a moment now and then. Job 0 stands for all triggers.
routines:
  - {name: round, every_s: 3, when_busy: wait, program: beep()}
  - name: top_up
    when: state.gauge.message == 'low'
    rearm_s: 1
    priority: 3
    program: drive(order="0.0:0.1")
  - name: fetch
    arguments: &job {job: {type: integer}}
    program: |
      drive(order=f"{job}.0:0.15")
      grip(order=f"{job}.1:0.002")
      grip(order=f"{job}.2:0.002")
  - name: grips
    arguments: *job
    program: |
      for step in (1, 2):
          grip(order=f"{job}.{step}:0.002")
