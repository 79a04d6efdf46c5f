"""NIST SRE 2010, and the earlier corpora that train a system for it."""
