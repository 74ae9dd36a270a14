"""From pictures to points on the map, and the memory of what was seen."""
