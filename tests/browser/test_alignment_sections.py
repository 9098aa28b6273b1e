from driver import changing, drag, plot, wait_for_chart
from playwright.sync_api import expect


def test_each_section_follows_its_controls(visit):
    page = visit("alignment", until="aligned_score")
    expect(page.locator(".st-key-chart_aligned_score")).to_be_in_viewport(ratio=1)
    page.get_by_text("CORAL", exact=True).first.click()
    expect(page.locator(".st-key-chart_held_out")).to_contain_text("before and after CORAL")
    page.get_by_role("button", name="Outcome").click()
    expect(page.locator(".st-key-chart_held_out .legend")).to_contain_text("Heart disease")
    drag(page, "Feature, by rank", 1, steps=1)
    expect(page.locator(".st-key-chart_distribution")).to_contain_text("Rank 22 of 22")
    page.mouse.up()

    page.get_by_text("The paper's rotation", exact=True).click()
    wait_for_chart(page, "turned_score")
    control = page.locator(".st-key-chart_turned_shuffled .fm-subtitle")
    expect(control).to_contain_text("100% after")
    drag(page, "Rotation", 0, steps=1)
    expect(control).not_to_contain_text("100% after")
    page.mouse.up()

    page.get_by_text("How alike the models are").click()
    wait_for_chart(page, "likeness")
    with changing(page, f"JSON.stringify({plot('likeness')}.data[0].z)"):
        drag(page, "Sharing", 0.9, steps=1)
