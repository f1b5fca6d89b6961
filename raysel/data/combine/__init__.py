"""Still step 1: several tables turned upright, stacked and joined, to one set of rows."""
