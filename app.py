"""The dashboard. Start it with `fmlada`, or with `streamlit run app.py`."""

import streamlit as st

from fmlada.ui import server, shell


def main() -> None:
    shell.show(
        st.Page("pages/explore.py", title="Explore", default=True),
        st.Page("pages/tune.py", title="Tune"),
        st.Page("pages/compare.py", title="Compare"),
        st.Page("pages/learn.py", title="Learn"),
        st.Page("pages/alignment.py", title="Alignment"),
        st.Page("pages/clinic.py", title="Clinic"),
        st.Page("pages/data.py", title="Data"),
        st.Page("pages/report.py", title="Report"),
        st.Page("pages/about.py", title="About"),
    )


app = st.App(main, routes=server.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan)
