"""The sentences, tables and figures of the Compare page."""
