from . import outcomes as outcomes
from . import planning as planning
from . import queries as queries
from . import views as views
