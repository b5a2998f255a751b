"""The bundled specs, shipped as `marterdsl.specs`."""
