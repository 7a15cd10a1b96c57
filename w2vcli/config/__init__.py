"""The settings. Flags, YAML keys, keyword arguments, docs and model.json all come from here."""

from w2vcli.config.job import Job, preset_names
from w2vcli.config.reading_settings import ReadingSettings
from w2vcli.config.settings import OPTIONS, Settings

__all__ = ["OPTIONS", "Job", "ReadingSettings", "Settings", "preset_names"]
