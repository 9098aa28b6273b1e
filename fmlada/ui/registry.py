"""Every page's options, by their names in the URL."""

from fmlada.ui import clinic_options, federation_options, learn_options, options

OPTIONS = options.ALL | learn_options.ALL | clinic_options.ALL | federation_options.ALL
