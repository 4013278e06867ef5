"""Coding multiple causes of death from free text. Names are imported on first use, so that a string needs no Spark."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
