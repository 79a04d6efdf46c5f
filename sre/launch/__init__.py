"""The job launchers behind utils/run.pl and utils/slurm.pl. They start for every job, so they import little."""
