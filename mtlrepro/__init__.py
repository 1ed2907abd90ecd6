"""Regularised multi-task learning, with solvers that certify their answers."""

import lazy_loader

# Lazy, so that the command line starts without loading numba and scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
