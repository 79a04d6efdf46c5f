"""Speaker models, extractors and back ends."""
