"""`vlm.mode: tools`: a model gets the session's chat and the tools, and writes the calls."""
