"""Gaussian mixtures, their posteriors and their statistics."""
