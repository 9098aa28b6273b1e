from dataclasses import replace

from driver import changing, drag, plot, press, wait_for_chart
from playwright.sync_api import expect

from fmlada.data.samples import load_sample
from fmlada.fitting import Settings
from fmlada.ui.federation.simulation import network_of, replay


def test_every_section_of_the_federation_page(visit):
    page = visit("federation?data=wine", until=None)
    expect(page.get_by_text("Its tasks share people")).to_be_visible()
    press(page, "Show the four heart hospitals")
    wait_for_chart(page, "model")
    expect(page.get_by_text("simulated federation")).to_be_in_viewport()
    drag(page, "Round", 1, steps=2)
    expect(page.locator(".st-key-chart_model")).to_contain_text("Mean held-out AUC")
    page.mouse.up()

    page.get_by_text("Our solvers").click()
    expect(page.locator(".st-key-chart_by_rounds")).to_contain_text("Descent in round 2")

    page.get_by_text("All federated methods").click()
    expect(page.locator(".st-key-chart_race_time")).to_contain_text("CoCoA")
    with changing(page, f"JSON.stringify({plot('race_time')}.data[0].x)"):
        drag(page, "Stragglers, %", 0.5, steps=1)
    page.mouse.up()

    page.get_by_text("A real run", exact=True).click()
    name = "![a](http://example.org/a.png) <i>b</i>"
    record = replace(replay(network_of(load_sample("heart")), Settings(), False).record, remarks=[name])
    upload = page.locator("input[type=file]")
    upload.set_input_files({"name": "a.json", "mimeType": "application/json", "buffer": b"{}"})
    expect(page.get_by_text("or it is damaged")).to_be_visible()
    upload.set_input_files({"name": "b.json", "mimeType": "application/json", "buffer": record.to_json()})
    wait_for_chart(page, "objective")
    expect(page.get_by_text(name)).to_be_attached()
