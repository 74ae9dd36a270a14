rules:  # in the workshop's worlds 3 and 4, up to every second try fails
  - {match: navigate, retries: 5}
  - {match: "*_here", retries: 10}
  - {match: pick, retries: 20}
  - {match: place, retries: 20}
