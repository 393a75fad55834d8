"""Pure: observations to verdicts."""
