"""A visitor who works every page at random, extremes included. A long walk: python tests/test_random_walk.py SEED"""

import json
import random
import re
import sys
import tempfile
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

from fmlada.home import HOME
from fmlada.intake import load
from fmlada.ui.core import options, results
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.registry import OPTIONS
from fmlada.ui.core.widgets import Chart
from fmlada.ui.explore.recommended import model_chart

PAGES = ("explore", "tune", "compare", "learn", "alignment", "federation", "clinic", "report")
UNDEFINED = re.compile(r"\b(nan|inf)\b")


def upload(rows, features, tasks, outcome, seed=0):
    """With missing values and, past the second, a constant feature."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features)).round(2)
    labels = [outcome(score) for score in X[:, 0] + rng.normal(size=rows)]
    X[:, 2:3], X[:, 1:][rng.random((rows, features - 1)) < 0.1] = 1, np.nan
    lines = [["site", "label", *(f"*x{j}*" for j in range(features))]]
    lines += [[f"<i>{row % tasks}", label, *values] for row, (label, values) in enumerate(zip(labels, X, strict=True))]
    text = "\n".join(",".join(map(str, line)) for line in lines).replace("nan", "")
    return load([("mine.csv", text.encode())], outcome="label", task="site")


def two_classes(score):
    return "yes" if score > 0 else "no"


UPLOADS = [(40, 5, 2, two_classes), (14, 60, 1, two_classes), (60, 1, 15, two_classes), (45, 4, 3, "{:.2f}".format)]


class Visitor:
    def __init__(self, folder, seed, studies, patience):
        (folder / "main.py").write_text("import app\napp.main()\n")
        self.app = AppTest.from_file(str(folder / "main.py"), default_timeout=600).run()
        self.rng, self.studies, self.patience = random.Random(seed), studies, patience

    @property
    def visit(self):
        return self.app.session_state["visit"]

    def parts(self):
        return [data for part in self.app.get("bidi_component") if "key" in (data := json.loads(part.proto.json))]

    def choose(self, choices):
        self.visit.choices = choices

    def change_study(self):
        study = self.rng.choice(self.studies)
        if isinstance(study, str):
            self.choose(self.visit.choices.with_value(options.DATA, study))
        else:
            self.app.session_state["intake"] = intake = upload(*study)
            self.choose(replace(self.visit.choices, upload=intake.study).with_value(options.DATA, options.UPLOAD))
        return study

    def move_slider(self):
        if not (sliders := [part for part in self.parts() if "low" in part]):
            return None
        slider = self.rng.choice(sliders)
        low, high = slider["low"], slider["high"]
        between = low * (high / low) ** self.rng.random() if slider["log"] else self.rng.uniform(low, high)
        moved = {slider["key"]: str(self.rng.choice([low, high, between]))}
        self.visit.follower.parts_at(moved)
        self.choose(self.visit.choices.with_texts(moved))
        return moved

    def change_view(self):
        offered = [part.get("views") for part in self.parts()]
        if not (menus := [menu for menu in (options.COLOUR, options.OBJECTIVE_VIEW) if menu.names in offered]):
            return None
        menu = self.rng.choice(menus)
        self.choose(self.visit.choices.with_value(menu, self.rng.choice(list(menu.names))))
        return menu.key

    def use_widget(self):
        widgets = [*self.app.button, *self.app.button_group, *self.app.selectbox]
        if not (widgets := [one for one in widgets if not one.disabled and one.label != "Data set"]):
            return None
        widget = self.rng.choice(widgets)
        if widget.type == "button":
            widget.click()
        elif widget.type == "selectbox":
            widget.select_index(self.rng.randrange(len(widget.options)))
        elif (widget.key or "").startswith("menu_"):
            widget.set_value(self.rng.choice(list(OPTIONS[widget.key.removeprefix("menu_").rpartition("-")[0]].names)))
        return widget.label

    def act(self):
        """An action gives None if the page has no such control."""
        actions = [self.change_study, self.change_view, *[self.move_slider] * 4, *[self.use_widget] * 4]
        self.rng.shuffle(actions)
        return next(filter(None, (action() for action in actions)))

    def settle(self):
        """Rerun, give background work its time, and then cancel it."""
        self.app.run()
        deadline = time.monotonic() + self.patience
        while cancels := [button for button in self.app.button if button.label == "Cancel"]:
            time.sleep(0.5) if time.monotonic() < deadline else cancels[0].click()
            self.app.run()

    def check(self, page):
        assert not self.app.exception, self.app.exception[0].stack_trace
        assert not self.app.error, self.app.error[0].value
        assert not self.app.get("progress")
        charts = {part["key"]: part for part in self.parts() if "figure" in part}
        said = [text.value for text in (*self.app.markdown, *self.app.caption)]
        said += [html.proto.body for html in self.app.get("html")]
        said += [part.get(name, "") for part in self.parts() for name in ("title", "subtitle", "aside", "figure")]
        assert not [text[:300] for text in said if UNDEFINED.search(text)]
        if page in ("explore", "tune", "alignment"):  # Nothing is stale: a copy of the study has no cached result.
            choices = self.visit.choices
            copy = Choices(choices.changed | {"data": options.UPLOAD}, replace(results.study_of(choices)))
            is_recommended = choices[options.SHOWN] == "recommended" and "weights" in charts
            for part in [model_chart(copy.upload, "")] if is_recommended else self.visit.follower.view(copy):
                assert not isinstance(part, Chart) or part.json == charts[part.key]["figure"], part.key

    def walk(self, pages, steps):
        for page in pages:
            self.app.query_params = dict(self.visit.url)
            self.app.switch_page(str(HOME / "pages" / f"{page}.py"))
            for step in range(steps + 1):
                begin, did = time.monotonic(), self.act() if step else "open"
                print(page, did, self.visit.choices.changed, end=" ", flush=True)  # Shown if the walk fails.
                self.settle()
                print(f"{time.monotonic() - begin:.1f} s")
                self.check(page)


def test_no_two_pages_give_an_option_the_same_name():
    modules = [import_module(f"fmlada.ui.{path.parent.name}.options") for path in HOME.glob("fmlada/ui/*/options.py")]
    assert sum(len(module.ALL) for module in modules) == len(OPTIONS)


def test_a_short_walk_shows_no_error_no_nan_and_nothing_stale(tmp_path):
    Visitor(tmp_path, 0, ["heart", *UPLOADS], patience=0).walk(PAGES, steps=6)


if __name__ == "__main__":
    seed, studies = int(sys.argv[1]), [*list(options.DATA.names)[:-1], *UPLOADS]
    with tempfile.TemporaryDirectory() as folder:
        Visitor(Path(folder), seed, studies, patience=3).walk(random.Random(seed).sample(PAGES * 3, 24), steps=12)
