"""Back ends, which turn speakers and tests into rows whose dot product is the score."""
