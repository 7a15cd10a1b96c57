"""The settings. Flags, YAML keys, keyword arguments, docs and model.json all come from here.

job.py collects what the user chose, and training/settings.py decides every value from that.
"""

from w2vcli.config.job import Job, preset_names
from w2vcli.config.reading import ReadingSettings
from w2vcli.config.settings import OPTIONS, Settings

__all__ = ["OPTIONS", "Job", "ReadingSettings", "Settings", "preset_names"]
