"""One turn: the loop, its rounds, and the model's side of them."""
