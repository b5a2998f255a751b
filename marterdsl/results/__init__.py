"""Plain typed results. Field names are the keys of the JSON documents."""
