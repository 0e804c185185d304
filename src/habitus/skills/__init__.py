"""HABS's parts: abstract states, behaviour clusters and the layer of subpolicies."""
