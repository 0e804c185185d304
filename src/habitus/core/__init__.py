"""What every layer stands on: compilation, random numbers, errors and saved files."""
