"""`vlm.mode: plan`: a model too small to call tools is asked one small question at a time.

Code splits the request and finds the values that it names (clauses, vocabulary). The model chooses
a capability for each clause, and its arguments (menu, oracle, arguments, reader). Code then follows
the plan through the engine's rounds, and reports the real outcomes (agenda, planner).
"""

from robonix_pilot.model.plan.planner import PictureReader, StepwisePlanner

__all__ = ["PictureReader", "StepwisePlanner"]
