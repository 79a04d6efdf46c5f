"""Cohort normalisation, fusion and calibration."""
