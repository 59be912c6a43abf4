"""Variants of a recipe, each run over seeds or folds, and ranked on validation data."""
