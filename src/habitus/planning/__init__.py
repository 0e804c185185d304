"""Models of actions and options, and the planners that use them."""
