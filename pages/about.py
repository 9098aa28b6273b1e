"""What the method is, how far to trust it, and whose data it shows."""

import streamlit as st

from fmlada.data.samples import SAMPLES

with st.container(key="prose"):
    st.header("About fmlada", anchor=False)
    st.markdown(
        "Several hospitals, or stages of a disease, each fit their own linear model. These are the *tasks*. Put "
        "their weights side by side in a matrix G, with a row for each measurement, and charge for every row "
        "that is not zero. The tasks then agree on which measurements matter, and keep their own weights."
    )
    st.latex(
        r"\frac{1}{2N}\sum_{\text{tasks } m}\lVert y_m - X_m g_m\rVert^2"
        r" + \lambda\sum_{\text{rows } j}\lVert G_j\rVert^p"
    )
    st.markdown(
        """
Rows already vanish at p = 1. A lower p shrinks the strong rows less, makes rows jump to zero instead of fading,
and brings local minima, so solvers may disagree.

#### How far to trust it
- The method is FMLADA, by Wu and Wang (2021), *Journal of Information Processing Systems* 17(3), 441-452. We
  rebuilt its equations from the paper's prose, so "As published" is our reading of it.
- The paper's rotation uses the training labels, and makes even shuffled labels look separable. It is off by
  default. Sharing, the alignments and the tuning are our additions.
- Scores on Explore and Tune are for choosing settings. Performance is measured on Compare, Clinic and Report.
- This dashboard fits all tasks on one computer, and contacts no other. `fmlada federate` keeps sites apart.
- It is a research tool, not a diagnostic device.

#### The real data
"""
        + "\n".join(f"- **{sample.about.title}.** {sample.about.source}." for sample in SAMPLES.values())
    )
