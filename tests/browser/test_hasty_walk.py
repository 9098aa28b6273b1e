"""A visitor who acts at random and never waits for the page. After each burst, it must equal a fresh tab.

For a longer or another walk, set FMLADA_WALK_BURSTS and FMLADA_WALK_SEED.
"""

import os
import random
from contextlib import suppress

import numpy as np
from driver import FIRST_START_MS, choose, go_to, press, wait_for_chart
from playwright.sync_api import TimeoutError as NotThere
from playwright.sync_api import expect
from screen import differences, eventually, link_of, read

BURSTS, SEED = int(os.environ.get("FMLADA_WALK_BURSTS", 6)), int(os.environ.get("FMLADA_WALK_SEED", 0))
PAGES = ("Explore", "Tune", "Compare", "Data", "Federation", "Learn", "Clinic", "Alignment", "Report")
DATA_SETS = ("Heart", "Wine", "Your own simulation")
BUTTONS = (
    "Play", "As published", "Recommended", "Pin this run", "Use the best", "Run the comparison", "Prepare the report",
    "Cancel", "Next", "Log gap", "Outcome",
)  # fmt: skip
FOLLOW_LINK = "link => { history.pushState({}, '', link); history.pushState({}, ''); history.back(); }"
GLANCE_MS = 1500  # How long the visitor looks for a control. Any action may come to nothing.

_VALUES = np.random.default_rng(0).normal(size=(60, 3)).round(2)
_ROWS = [f"{'AB'[n % 2]},{'yes' if a + b > 0 else 'no'},{a},{c}" for n, (a, b, c) in enumerate(_VALUES)]
FILE = {"name": "mine.csv", "mimeType": "text/csv", "buffer": "\n".join(["site,label,a,c", *_ROWS]).encode()}


def bring_file(page):
    page.locator(".stMain input[type=file]").first.set_input_files(FILE)
    choose(page, "Task", "One task")
    expect(page.get_by_text("· 1 task")).to_be_visible(timeout=FIRST_START_MS)


def click_all(page, selector):
    page.locator(selector).evaluate_all("buttons => buttons.forEach(button => button.click())")


class Visitor:
    def __init__(self, page, visit):
        self.page, self.visit, self.rng = page, visit, random.Random(SEED)
        self.has_file = False

    def any_of(self, selector):
        found = self.page.locator(selector)
        found.first.wait_for()
        return found.nth(self.rng.randrange(max(found.count(), 1)))

    def change_page(self, title=None):
        go_to(self.page, title or self.rng.choice(PAGES))

    def change_data(self):
        self.page.get_by_role("combobox", name="Data set").press("ArrowDown")
        self.page.get_by_role("option", name=self.rng.choice(DATA_SETS)).dispatch_event("click")

    def change_menu(self):
        self.any_of("[class*=st-key-menu_] [role=radio]:enabled").press("Space")

    def press_button(self):
        self.any_of(", ".join(f"button:enabled:visible:has-text('{name}')" for name in BUTTONS)).press("Enter")

    def press_arrow(self):
        self.any_of(".fm-slider input").press(self.rng.choice(["ArrowLeft", "ArrowRight"]))

    def go_back(self):
        self.page.evaluate("navigation.canGoBack && history.back()")

    def drag(self):
        self.page.mouse.up()
        # A simulation's size stays small, or its long work would take minutes.
        track = self.any_of(".fm-slider input:not([aria-label=Rows], [aria-label=Features], [aria-label=Tasks])")
        track.hover()
        box = track.bounding_box()
        self.page.mouse.down()
        if box:
            self.page.mouse.move(box["x"] + self.rng.random() * box["width"], box["y"] + box["height"] / 2, steps=3)

    def start_something(self, title):
        """What the rest of the burst will interrupt."""
        if title == "Data":
            press(self.page, "Use this study")
        elif button := {"Explore": "Play", "Compare": "Run the", "Report": "Prepare"}.get(title):
            self.page.get_by_role("button", name=button).first.press("Enter")
        else:
            self.drag()

    def burst(self, title):
        self.page.set_default_timeout(FIRST_START_MS)
        self.change_page(title)
        if title == "Data" and not self.has_file:
            bring_file(self.page)
            self.has_file = True
        self.page.set_default_timeout(2 * GLANCE_MS)
        with suppress(NotThere):
            self.start_something(title)
        self.page.set_default_timeout(GLANCE_MS)
        actions = [self.change_page, self.change_data, self.change_menu, self.press_button, self.press_arrow]
        for action in self.rng.sample([*actions, self.drag, self.go_back], 4):
            with suppress(NotThere):
                action()
                print(title, action.__name__, self.page.url)  # Shown if the walk fails.
        self.page.set_default_timeout(FIRST_START_MS)
        self.page.mouse.up()
        self.page.keyboard.press("Escape")

    def fresh_tab(self, link):
        """A link carries neither files nor an upload, so a fresh tab is given the same ones."""
        uploaded = "data=upload" in link
        if not (uploaded or (link.startswith("data?") and self.has_file)):
            return self.visit(link, until=None)
        fresh = self.visit("data", until=None)
        fresh.set_default_timeout(FIRST_START_MS)
        bring_file(fresh)
        if uploaded:
            press(fresh, "Use this study")
            wait_for_chart(fresh, "auc")
            fresh.evaluate(FOLLOW_LINK, f"/{link}")
        return fresh

    def come_to_rest(self, link):
        click_all(self.page, ".fm-play:text('Pause')")
        if not link.startswith(("compare?", "report?")):
            click_all(self.page, "[class*=st-key-start_] button")  # A fresh tab starts these by itself.
        elif "data=upload" in link:
            self.change_page("Explore")  # No other tab can have a part of an upload's results.
        else:
            click_all(self.page, "[class*=st-key-cancel_] button")

    def check(self):
        """The page may still be taking in the burst, so the fresh tab is renewed whenever the link changes."""
        tabs = {}

        def faults():
            self.come_to_rest(link := link_of(self.page))
            if read(self.page)["busy"] or link != link_of(self.page):
                return "still busy"
            if link not in tabs:
                tabs[link] = self.fresh_tab(link)
            found = differences(self.page, tabs[link])
            if found and found[0] != "still busy" and link.startswith(("compare?", "report?")):
                for tab in (self.page, tabs[link]):  # Other work may have finished one more method meanwhile.
                    go_to(tab, link.partition("?")[0].title())
            return found and [link, *found]

        eventually(self.page, faults)
        print("checked", self.page.url, len(read(self.page)["shown"]))
        for tab in tabs.values():
            tab.close()


def test_after_each_burst_the_page_equals_a_fresh_tab(visit):
    visitor = Visitor(visit("?tasks=2&rows=30&features=10&price=0.5"), visit)
    for number in range(BURSTS):
        visitor.burst(PAGES[number % len(PAGES)])
        visitor.check()
        assert "price=0.5" in visitor.page.url  # No action touches it, so no settings have been lost.
