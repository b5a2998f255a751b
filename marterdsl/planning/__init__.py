"""Planning a study by simulating it many times."""
