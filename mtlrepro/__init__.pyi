from .evaluation.search_cv import PathSearchCV as PathSearchCV
from .models.regressors import FusedSparseGroupLasso as FusedSparseGroupLasso
from .models.regressors import TaskwiseLasso as TaskwiseLasso
from .models.regressors import TaskwiseRidge as TaskwiseRidge
from .models.regressors import TemporalGroupLasso as TemporalGroupLasso
from .models.sparse_low_rank import SparseLowRank as SparseLowRank
from .models.svm import CappedSVC as CappedSVC
from .models.svm import MultiKernelSVC as MultiKernelSVC
