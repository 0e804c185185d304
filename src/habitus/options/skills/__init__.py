"""HABS's self-organised skills, and the abstractions that end them."""
