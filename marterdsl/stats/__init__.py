"""General statistical methods that know nothing of any particular model."""
