import pytest
from driver import GROUPS, LAPTOP, go_to, link_to, wait_for_chart
from playwright.sync_api import expect


@pytest.mark.parametrize("screen", [LAPTOP, {"width": 390, "height": 844}], ids=["laptop", "phone"])
def test_a_page_of_each_group_is_reached_with_the_settings(visit, address, screen):
    page = visit("about?p=1.0", until=None)
    page.set_viewport_size(screen)
    page.get_by_text("About fmlada").wait_for()
    for title in ("Data", "Clinic", "About"):
        link_to(page, title).click()
        expect(page).to_have_url(f"{address}{title.lower()}?p=1.0")


def test_the_menus_hold_every_page_and_name_the_open_one(visit):
    page = visit("about", until=None)
    menus = page.get_by_test_id("stTopNavSection")
    for group, titles in GROUPS.items():
        menus.filter(has_text=group).click()
        expect(page.get_by_role("menuitem")).to_have_text(list(titles))
        page.keyboard.press("Escape")
    expect(menus.last).to_have_accessible_name("Understand the method About")
    go_to(page, "Explore")
    wait_for_chart(page, "auc")
    expect(menus.first).to_have_accessible_name("Analyse a study Explore")
    expect(menus.last).to_have_accessible_name("Understand the method")
