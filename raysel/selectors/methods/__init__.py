"""A folder for each family: one method a file, and their public classes in `estimators`."""
