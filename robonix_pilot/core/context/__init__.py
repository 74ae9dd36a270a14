"""What the model is given: the history, the tools, the prompt and the pictures."""
