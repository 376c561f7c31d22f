"""The compiled search and router."""
