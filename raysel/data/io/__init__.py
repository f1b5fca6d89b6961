"""Step 1, read: from a file or a frame to a table of cells. Nothing is judged yet."""
