from .base import MultiTaskRegressor as MultiTaskRegressor
from .path import Path as Path
from .regressors import FusedSparseGroupLasso as FusedSparseGroupLasso
from .regressors import TaskwiseLasso as TaskwiseLasso
from .regressors import TaskwiseRidge as TaskwiseRidge
from .regressors import TemporalGroupLasso as TemporalGroupLasso
from .regressors import from_paper_scale as from_paper_scale
