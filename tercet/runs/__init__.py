"""Training and evaluating a model, and the folder that records it."""
