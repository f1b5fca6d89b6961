"""Several studies side by side. The driver only schedules and collects, and imports little."""
