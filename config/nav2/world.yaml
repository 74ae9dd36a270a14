# For goals on a Nav2 robot with the capabilities of seeing.yaml. "Find my bag" drives from place
# to place and looks, first where the bag was last seen. Give each place a heading with a good view.
domain: finding.pddl
state:
  pose: where_am_i
  seen: recall
facts:
  robot_at:
    description: The robot is at the place.
    from: "has(state.pose.nearest_place) && state.pose.metres_from_it <= 0.5 ? state.pose.nearest_place : ''"
    examples: [{instruction: return to the start, arguments: {place: home}}]
  found:
    description: The thing has been found.
    examples:
      - {instruction: find my umbrella, arguments: {thing: umbrella}}
      - {instruction: search the rooms for a red suitcase, arguments: {thing: red suitcase}}
  seen_now: >
    state.seen.sightings.filter(s, !s.gone && s.minutes_ago <= 1).map(s, [s.what, s.nearest_place])
  seen_before: state.seen.sightings.filter(s, !s.gone).map(s, [s.what, s.nearest_place])
search:
  fact: seen_now
  first: seen_before
  visible: (robot_at ?place)
  look: {capability: locate, arguments: {what: $thing}}
