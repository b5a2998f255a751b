"""A model bound to data, as the arrays that the kernels take."""
