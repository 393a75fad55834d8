"""Find from the source alone which tests a change adds or alters, and which code they may test."""
