state:
  gauge: gauge
rules:
  - {match: drive, timeout_s: 30}
