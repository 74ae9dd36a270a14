# The tour's policy, there to show an approval.
rules:
  - match: robonix/ros/pick
    needs_approval: true
