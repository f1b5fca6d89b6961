"""Methods that rest on which rows are alike."""
