"""What the pages call the values of a setting that several of them offer."""

from core.settings.catalog import SETTINGS

CRITERIA = SETTINGS["growth.criterion"].labels()
