"""Step 2, infer: what each column is and why, which rows count, and whose they are."""
