"""Packages that only some features need."""

from importlib import import_module
from types import ModuleType


def optional(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise an ImportError that names the extra of kinetok that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(f"this needs {module.split('.')[0]}, which the extra kinetok[{extra}] installs") from error
