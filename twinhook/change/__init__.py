"""One change, the rules that judge it, and the runs that they need."""
