"""What names and labels mean by their wording. Nothing here looks at a table."""
