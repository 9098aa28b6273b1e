"""The dashboard. Start it with `fmlada`, or with `streamlit run app.py`."""

import streamlit as st

from fmlada.home import HOME
from fmlada.ui.core import server, shell

PAGES = HOME / "pages"


def main() -> None:
    shell.show(
        {
            "Analyse a study": [
                st.Page(PAGES / "data.py", title="Data"),
                st.Page(PAGES / "explore.py", title="Explore", default=True),
                st.Page(PAGES / "tune.py", title="Tune"),
                st.Page(PAGES / "compare.py", title="Compare"),
                st.Page(PAGES / "report.py", title="Report"),
            ],
            "Show others": [
                st.Page(PAGES / "clinic.py", title="Clinic"),
                st.Page(PAGES / "federation.py", title="Federation"),
            ],
            "Understand the method": [
                st.Page(PAGES / "learn.py", title="Learn"),
                st.Page(PAGES / "alignment.py", title="Alignment"),
                st.Page(PAGES / "about.py", title="About"),
            ],
        }
    )


app = st.App(main, routes=server.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)
