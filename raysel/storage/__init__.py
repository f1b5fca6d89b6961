"""The run folder: claiming it, writing a result to it, and opening any release's."""
