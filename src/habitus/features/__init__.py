"""From Gymnasium observations to the features that approximators read."""
