"""Checking and reshaping data directories: a recipe's first stage, and the tools in utils/."""
