"""The policy on a change: its fixes, its added tests, the twins that it affects or weakens, and its waivers."""
