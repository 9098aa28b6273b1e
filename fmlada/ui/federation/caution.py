"""Say where the simulation goes on although real sites would refuse."""

from html import escape

import streamlit as st

from fmlada.rehearsal.network import Network
from fmlada.rehearsal.words import unlike_a_real_run


def caution(network: Network) -> None:
    if said := unlike_a_real_run(network):
        st.html(f"<div class='fm-notice fm-warning'>{escape(said)}</div>")
