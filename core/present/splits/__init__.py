"""The sentences and figures of the Explore page."""
