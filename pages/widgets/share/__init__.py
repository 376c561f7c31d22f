"""The sections of the Share page."""
