"""Speed and memory against their targets: `make bench`. docs/performance.md has the method and the figures."""
