"""What the Report page does with a labelled cohort: validate a model there, or add the cohort's site to it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from fmlada._utils import markup
from fmlada._utils.text import counted
from fmlada.baselines import OURS
from fmlada.comparison.new_site import read_cohort, site_cohort, updated, validation_of
from fmlada.comparison.wording import between_sites, caveats, validation_table
from fmlada.data.study import Study
from fmlada.export.formats import to_csv
from fmlada.intake import Table
from fmlada.model import Model
from fmlada.model.file import to_json
from fmlada.ui.core import options, state
from fmlada.ui.core.waiting import wait_for
from fmlada.ui.data.summary import notice

_MOST_SITES_SHOWN = 30
_BEYOND_CHANCE = 0.1


def repeats_the_study(model: Model, study: Study, cohort: Study) -> bool:
    """Whether the cohort's rows are found in the study far more often than the study's rows repeat one another."""
    used = model.used.any(axis=0)
    ours, theirs = (
        pd.util.hash_pandas_object(pd.DataFrame(np.column_stack([each.X[:, used], each.y])), index=False)
        for each in (study, cohort)
    )
    by_chance = ours.duplicated(keep=False).mean()
    return bool(theirs.isin(ours).mean() > by_chance + _BEYOND_CHANCE)


def _log(lines: Sequence[str]) -> None:
    with st.expander("What was read"):
        st.html(markup.bullets(lines))


def validate(model: Model, tables: Sequence[Table], reading: dict[str, Any], fitted_to: Study | None) -> None:
    cohort = wait_for(lambda: read_cohort(model, tables, **reading))
    study = cohort.study
    if fitted_to and repeats_the_study(model, fitted_to, study):
        raise ValueError("The model was fitted to many of these rows, so they would flatter it. Bring other people's.")
    results = wait_for(validation_of, model, cohort, state.choices()[options.THRESHOLD]).results
    table = validation_table(study, results)
    table = pd.concat([table[-1:], table[:-1].nlargest(_MOST_SITES_SHOWN, "Subjects")]).T
    rows = ([name, *cells] for name, cells in table.iterrows())
    st.html(f"<div class='fm-list fm-scores'>{markup.table(['', *table.columns], rows)}</div>")
    said = (between_sites(study, results, OURS), caveats(study, results, OURS))
    st.html(
        markup.tag("small", "With 95% intervals. They hold only if the model never saw these people. ", " ".join(said))
    )
    st.download_button(
        "Download the results", lambda: to_csv(results), "validation.csv", "text/csv", type="primary", on_click="ignore"
    )
    _log(cohort.notes)


def add_site(model: Model, tables: Sequence[Table], reading: dict[str, Any], site: str) -> None:
    if not site:
        notice("warning", ["Give the new site a name. If the file has a column of sites, spell it as that does."])
        return
    cohort = wait_for(lambda: site_cohort(model, tables, site, **reading))
    new = wait_for(updated, model, cohort.study, site)
    people = counted(cohort.study.subject_count, "subject")
    st.html(markup.tag("p", f"The new model has a rule for “{site}”, from {people}. To validate it, use other people."))
    st.download_button(
        "Download the new model",
        lambda: to_json(new),
        "new.json",
        "application/json",
        type="primary",
        on_click="ignore",
    )
    _log(cohort.notes)
