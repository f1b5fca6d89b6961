"""Methods that measure information, on binned columns."""
