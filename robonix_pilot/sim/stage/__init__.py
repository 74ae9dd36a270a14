"""Where the demo and `eval` run: a model, a pilot and the simulated robot, and a way to them."""
