"""Factor analysis: JFA and i-vectors."""
