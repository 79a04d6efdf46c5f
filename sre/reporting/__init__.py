"""An experiment's results, notices, plots and report."""
