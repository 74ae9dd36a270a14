# The gauge is low for a moment now and then. No job whose number ends in 7 may drive.
state:
  gauge: gauge
rules:
  - match: drive
    require: "!args.order.contains('7.0:')"
    while: state.gauge.message == 'ok'
  - {match: careful, needs_approval: true}
  - {match: forbidden, deny: true}
