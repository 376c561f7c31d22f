"""Whether a setting has any effect on what is open."""

from ..settings.catalog import Setting
from ..settings.relevance import overruling, unmet_need
from .document import Document
from .study import Study


def has_effect(setting: Setting, document: Document) -> bool:
    """Whether a setting can change anything, given the other settings and any table."""
    settings = document.settings
    inputs = ["test_file"] if isinstance(document, Study) and document.source.test else []
    return not (overruling(setting, settings, inputs) or unmet_need(setting, settings))
