"""The release that this is, for the records of what it makes."""

VERSION = "0.3.0"
