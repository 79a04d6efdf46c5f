"""Corpus readers, demo voices and channel simulation."""
