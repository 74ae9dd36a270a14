"""`vlm.mode: plan`: a small model writes a whole plan under a grammar, and code carries it out.

The prompt (prompt) and the grammar (notation) are made from the capabilities. The reader asks the
model, and measures how sure it was. The planner follows the plan through the engine's rounds
(agenda), and reports the real outcomes. Nothing here looks for any word in what the user said.
"""

from robonix_pilot.model.plan.planner import PictureReader, StepwisePlanner

__all__ = ["PictureReader", "StepwisePlanner"]
