import re
import subprocess
from pathlib import Path

from driver import FAULTS, FIRST_START_MS, press, started
from playwright.sync_api import expect

EXAMPLE = Path(__file__).parents[1] / "fixtures" / "study_v1.fmlada"
OPEN = "Your study is open, with its settings, 1 pin"


def test_the_command_opens_a_study_for_one_tab_which_saves_it_for_another(browser, tmp_path):
    command = "-m", "fmlada", "open", str(EXAMPLE), "--port"
    with (
        started(*command, stdout=subprocess.PIPE, text=True) as (address, server),
        browser.new_page() as mine,
        browser.new_page() as other,
    ):
        link = address + next(found[0] for line in server.stdout if (found := re.search(r"data\?open=\S+", line)))
        mine.goto(link)
        expect(mine.get_by_text(OPEN)).to_be_visible(timeout=FIRST_START_MS)
        expect(mine).to_have_url(f"{address}data?data=upload&align=coral")
        other.goto(link)
        expect(other.get_by_text("opens its study only once")).to_be_visible()
        expect(other.get_by_role("button", name="Save your study")).to_have_count(0)

        press(mine, "Save your study")
        with mine.expect_download() as download:
            press(mine, "Save everything")
        download.value.save_as(saved := tmp_path / download.value.suggested_filename)
        other.locator("input[type=file]").set_input_files(saved)
        expect(other.get_by_text(OPEN)).to_be_visible()
        expect(other.get_by_text("159 subjects · 3 features · 2 tasks")).to_be_visible()
        assert mine.locator(FAULTS).count() == other.locator(FAULTS).count() == 0
