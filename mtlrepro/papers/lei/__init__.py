"""Lei et al. (2018): sparse low-rank selection of features for diagnosing Parkinson's disease."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
