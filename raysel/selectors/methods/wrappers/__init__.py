"""Methods that judge subsets by fitting a model to them."""
