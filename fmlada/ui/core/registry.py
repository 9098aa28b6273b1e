"""Every page's options, by their names in the URL."""

from fmlada.ui.clinic import options as clinic_options
from fmlada.ui.core import options
from fmlada.ui.federation import options as federation_options
from fmlada.ui.learn import options as learn_options

OPTIONS = options.ALL | learn_options.ALL | clinic_options.ALL | federation_options.ALL
