"""Recipes, and in studies/ the packaged studies."""
