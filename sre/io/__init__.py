"""Files: tables, audio, lists, data directories, trials and models."""
