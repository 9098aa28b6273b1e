from driver import choose, plot, wait_for_chart
from playwright.sync_api import expect

ODD = ["![x](y.png)", "<b>", "%{y}", "=SUM(A1)", "0050"]
CLINICAL = ["scan_id,site,label,other,dose"] + [
    f"s{row},{ODD[row % 5]},{'yes' if row % 2 else 'no'},{'yes' if row % 4 > 1 else 'no'},{row % 2 * 5}"
    for row in range(81)
]
SCANS = ["\t".join(["Measure:volume", *ODD])] + [
    "\t".join([f"s{row}", *(str(row * step % 13 + 4 * (row % 2)) for step in range(2, 7))]) for row in range(80)
]


def upload(page, files):
    payloads = [{"name": name, "mimeType": "text/plain", "buffer": "\n".join(files[name]).encode()} for name in files]
    page.locator("input[type=file]").set_input_files(payloads)


def go_to(page, title):
    page.get_by_role("link", name=title, exact=True).click()


def test_files_become_a_study_that_only_its_visitor_has(visit):
    page = visit("data", until=None)
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.get_by_text("Bring your own study").wait_for(timeout=120_000)
    upload(page, {"![x](y.png).csv": CLINICAL, "aseg.txt": SCANS})
    expect(page.get_by_text("80 subjects · 6 features · 5 tasks")).to_be_visible()
    expect(page.get_by_role("button", name="![x](y.png).csv")).to_be_visible()
    for name in ODD:
        expect(page.get_by_role("cell", name=name, exact=True)).to_be_visible()
    page.get_by_role("tab", name="Unmatched ids").click()
    expect(page.get_by_role("cell", name="s80")).to_be_visible()

    expect(page.get_by_role("alert")).to_contain_text("Left out, as it may give the outcome away")
    choose(page, "Put it back", "dose")
    expect(page.get_by_role("alert")).to_contain_text("In use, but may give the outcome away")
    choose(page, "Columns", "dose")
    expect(page.get_by_text("80 subjects · 6 features · 5 tasks")).to_be_visible()
    page.keyboard.press("Escape")

    choose(page, "Outcome", "other")
    expect(page.get_by_text("Tells “yes” from “no”")).to_be_visible()
    choose(page, "Task", "One task")
    expect(page.get_by_text("80 subjects · 11 features · 1 task")).to_be_visible()
    choose(page, "Task", "site")
    expect(page.get_by_text("80 subjects · 6 features · 5 tasks")).to_be_visible()
    page.get_by_role("button", name="Use this study").click()
    wait_for_chart(page, "auc")
    labels = page.evaluate(f"[...{plot('weights')}.querySelectorAll('text')].map(text => text.textContent)")
    assert set(ODD) <= set(labels)
    assert page.url.endswith("/?data=upload")
    expect(visit("?data=upload", until=None).get_by_text("bring it again")).to_be_visible()

    go_to(page, "Data")
    expect(page.locator(".st-key-role_outcome input")).to_have_value("other")
    upload(page, {"broken.xlsx": ["not a workbook"]})
    expect(page.get_by_role("alert")).to_contain_text("“broken.xlsx” is damaged")
    go_to(page, "Explore")
    expect(page.get_by_role("heading", name="Your study")).to_be_visible()
    assert not [url for url in fetched if "y.png" in url]
