import json
import re

from driver import changing, drag, plot, wait_for_chart
from playwright.sync_api import expect

from fmlada.home import HOME


def test_every_section_of_the_federation_page(visit):
    page = visit("federation?data=dials&tasks=2&rows=40&features=10", until="summary")
    expect(page.get_by_text("simulated federation")).to_be_in_viewport()
    expect(page.locator(".st-key-chart_scores")).to_contain_text("ε = 4: 0.")
    expect(page.get_by_role("cell", name="the number of cases")).to_be_attached()
    with changing(page, f"JSON.stringify({plot('summary')}.data[0].z)"):
        drag(page, "Privacy budget ε", 0, steps=1)
    expect(page.locator(".st-key-chart_scores")).to_contain_text("ε = 0.25")
    page.mouse.up()

    page.get_by_role("radio", name="Why add noise?").click()
    expect(page.locator(".st-key-chart_exchange")).to_contain_text(re.compile(r"[456]\d of 60 patients"))
    expect(page.locator(".st-key-chart_private .fm-subtitle")).to_have_text(re.compile("^0 of 60 patients"))

    page.get_by_role("radio", name="Round by round").click()
    wait_for_chart(page, "sent")
    drag(page, "Round", 1, steps=2)
    expect(page.locator(".st-key-chart_model")).to_contain_text("It keeps")
    page.mouse.up()

    page.get_by_role("radio", name="Our solvers").click()
    expect(page.locator(".st-key-chart_by_rounds")).to_contain_text("Descent in round 1")

    page.get_by_role("radio", name="All methods").click()
    expect(page.locator(".st-key-chart_race_time")).to_contain_text("CoCoA")
    with changing(page, f"JSON.stringify({plot('race_time')}.data[0].x)"):
        drag(page, "Stragglers, %", 0.5, steps=1)
    page.mouse.up()

    page.get_by_role("radio", name="A real run").click()
    name = "![a](picture.png) <i>b</i>"
    record = json.loads((HOME / "tests" / "fixtures" / "record_v1.json").read_text()) | {"remarks": [name]}
    upload = page.locator("input[type=file]")
    upload.set_input_files({"name": "a.json", "mimeType": "application/json", "buffer": b"{}"})
    expect(page.locator(".fm-error")).to_be_visible()
    upload.set_input_files({"name": "b.json", "mimeType": "application/json", "buffer": json.dumps(record).encode()})
    wait_for_chart(page, "grades")
    expect(page.get_by_text(name)).to_be_attached()
