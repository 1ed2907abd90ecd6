"""Wang et al. (2023): regularised multi-task models of the progression of Alzheimer's disease."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
