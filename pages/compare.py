"""Does joining help, what are partners worth, and will the model work at a new site?"""

import streamlit as st

from fmlada.ui.compare import partners, sections
from fmlada.ui.core import controls, options, shell, state

st.html(shell.STATIC / "compare.css")
study = controls.study_picker()
controls.menu(options.QUESTION, as_buttons=True)
show = {"methods": sections.methods, "patients": partners.show, "new_site": sections.new_site}
show[state.choices()[options.QUESTION]](study)
