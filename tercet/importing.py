"""Importing the parts that need torch only when they are used, and as fast as can be."""

import gc
import sys
from importlib import import_module
from types import ModuleType


def import_quickly(name: str) -> ModuleType:
    """Torch brings a million objects that never die. The garbage collector would take a second to scan them."""
    if name not in sys.modules and gc.isenabled():
        gc.disable()
        try:
            import_module(name)
            gc.freeze()
            gc.unfreeze()  # together, these move everything to the generation that is rarely scanned
        finally:
            gc.enable()
    return import_module(name)
