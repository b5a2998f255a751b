"""The rows under a header as columns of values, cleaned, filtered and in long form."""
