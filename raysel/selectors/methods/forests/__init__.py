"""Methods that grow forests."""
