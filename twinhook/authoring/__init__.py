"""Write twins and keep them: nothing enters a registry before it is proved."""
