"""Flags, variables and lanes in; the core's frozen rules and the paths out."""

from .declared import SETTINGS, Setting, SettingError
from .resolve import Settings, load_rules, load_settings
from .shipped import shipped_text

__all__ = ["SETTINGS", "Setting", "SettingError", "Settings", "load_rules", "load_settings", "shipped_text"]
