"""One adapter a tool: prepare the run, then read it into an observation."""
