from .catalogue import is_available as is_available
from .catalogue import load as load
from .catalogue import names as names
from .cohort import Cohort as Cohort
from .open_diagnosis import aomic_features as aomic_features
from .resolution import resolve as resolve
from .simulated_diagnosis import make_diagnosis as make_diagnosis
from .simulated_progression import make_progression as make_progression
