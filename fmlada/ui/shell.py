"""What every page has around it."""

from pathlib import Path

import streamlit as st

from fmlada.ui import state, warm_up

STATIC = Path(__file__).parent / "static"


def show(*pages: st.Page) -> None:
    st.set_page_config(page_title="fmlada", page_icon=STATIC / "icon.svg", layout="wide", initial_sidebar_state=290)
    st.logo(STATIC / "logo.svg", icon_image=STATIC / "icon.svg", size="large")
    st.html(STATIC / "style.css")
    page = st.navigation(pages, position="top")
    state.follow_url(page.url_path)
    warm_up.wait()
    page.run()
