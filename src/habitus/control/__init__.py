"""Learning a policy: update rules, replay and the choice of actions."""
