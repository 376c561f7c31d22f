"""The sentences, tables and figures of the Data and Inspect pages."""
