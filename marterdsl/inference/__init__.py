"""From a fitted model to what may be claimed: identification, intervals and tests."""
