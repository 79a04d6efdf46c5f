"""Maps from features or vectors to the vectors that a back end reads."""
