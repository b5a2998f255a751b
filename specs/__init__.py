"""The bundled specs, shipped as `marterdsl.library`."""
