"""The calibration study: error rates of the default tests, and coverage of the intervals."""
