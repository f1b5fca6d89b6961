"""Methods that weigh a column by its correlation with others."""
