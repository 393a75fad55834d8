"""A control, resolved once: its calls, scripts, settings and tools."""
