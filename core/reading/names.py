from .header import column_names

__all__ = ["column_names"]
