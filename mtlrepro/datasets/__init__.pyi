from .cohort import Cohort as Cohort
from .resolution import resolve as resolve
