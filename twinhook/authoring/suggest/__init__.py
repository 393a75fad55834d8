"""`suggest`: give a control with no history its twin."""
