from io import BytesIO

import pandas as pd
from test_corrections import files, patients

from fmlada.ui.data.draft import Draft

TABLE = patients().drop(columns="pain")


def draft_of(**tables):
    draft = Draft()
    draft.set_files(dict(files(**tables)))
    return draft


def test_clearing_the_features_selects_no_leak():
    draft = draft_of(trial=TABLE.assign(copy=TABLE.relapse))
    draft.give("outcome", "relapse")
    assert draft.preview().intake.set_aside == ("copy",)
    draft.use_features([], only=True)
    assert draft.preview().roles.features == ()
    draft.use_features(["age"], only=True)
    draft.give("outcome", "sex")
    assert draft.preview().intake.study.features == ("age",)


def test_choices_wait_while_their_file_is_away():
    draft = draft_of(trial=TABLE)
    draft.give("outcome", "sex")
    draft.give("positive", ["Female"])
    draft.use_features(["age", "relapse"])
    chosen, first = draft.preview().roles, draft.files
    draft.set_files(dict(files(other=TABLE.drop(columns=["sex", "crp"]))))
    assert draft.preview().intake.roles.outcome == "relapse"
    draft.set_files(first)
    assert draft.preview().roles == chosen
    assert (chosen.outcome, chosen.positive, chosen.features) == ("sex", ("Female",), ("age", "relapse"))


def test_a_new_file_joins_the_chosen_tables():
    draft = draft_of(a=TABLE[:50], b=TABLE[50:100])
    draft.give("tables", ["a"])
    draft.set_files(draft.files | dict(files(c=TABLE[100:])))
    assert draft.preview().use == ("a", "c")


def test_a_sheet_that_would_be_lost_is_asked_about():
    with pd.ExcelWriter(data := BytesIO(), engine="openpyxl") as book:
        TABLE[:100].to_excel(book, sheet_name="Leeds", index=False)
        TABLE[100:].set_axis(list("uvwxyz"), axis=1).to_excel(book, sheet_name="Köln", index=False)
    draft = Draft()
    draft.set_files({"trial.xlsx": data.getvalue()})
    assert draft.preview().asks_for == "allow_loss"
    draft.give("allow_loss", True)
    assert draft.preview().intake.rows_used == 100
