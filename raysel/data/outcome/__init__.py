"""From the named columns to classes, a measurement, or times and events."""
