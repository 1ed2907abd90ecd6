from .cohort import Cohort as Cohort
from .resolution import resolve as resolve
from .catalogue import load as load
from .cohort import Cohort as Cohort
from .simulated_diagnosis import make_diagnosis as make_diagnosis
from .simulated_progression import make_progression as make_progression
