"""The flat policies that options and planning serve: a table, a network or OPACA's actor."""
