"""The grammar of the `.marter` language, shipped as `marterdsl.grammar`."""
