"""Read what a control prints: accidents, quoted source, search and logs."""
