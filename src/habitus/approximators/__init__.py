"""Functions from features to values: a table, linear models and networks."""
