"""Arrays or tables in, a trained model out."""
