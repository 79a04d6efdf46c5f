"""What joins files to algorithms, shared by the programs and the deployed system."""
