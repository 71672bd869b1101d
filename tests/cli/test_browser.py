import shutil

import numpy as np
import pandas as pd
import pytest

import kernelclust
from tests.inputs import groups, normal

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


# Every piece of text that leaves its cell or the page, or lies over another. On a screen, a table
# may scroll sideways; on paper nothing can.
FAULTS = """(scrolls) => {
  const faults = [], boxes = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, text = node.data.trim(), parent = node.parentElement;
    if (!text || parent.closest("script, select")) continue;
    const range = document.createRange();
    range.setStart(node, node.data.search(/\\S/));
    range.setEnd(node, node.data.trimEnd().length);
    const holders = [parent.closest("td, th, p, li, h1, h2, h3, label, pre, dt, figcaption")];
    if (!(scrolls && parent.closest(".scroll")))
      holders.push(parent.closest(".card"), document.body);
    for (const box of range.getClientRects()) {
      if (!box.width) continue;
      for (const holder of holders.filter(Boolean)) {
        const room = holder.getBoundingClientRect(), slack = parent.closest("pre") ? 9 : 1;
        if (box.left < room.left - 1 || box.right > room.right + slack)
          faults.push(`clipped: ${text}`);
      }
      boxes.push({box, text});
    }
  }
  boxes.sort((a, b) => a.box.top - b.box.top);
  boxes.forEach((a, at) => {
    for (let b; (b = boxes[++at]) && b.box.top < a.box.bottom - 4; )
      if (Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left) > 1)
        faults.push(`overlap: ${a.text} | ${b.text}`);
  });
  return faults;
}"""
A4 = 673  # pixels between the margins
VIEWS = {"desktop": (1280, "screen"), "phone": (390, "screen"), "print": (A4, "print")}


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Two long ids, long names that differ in the middle, 36 columns and 14 clusters."""
    group = groups(14, 20)
    names = [
        f"Total_amount_spent_on_product_{n}_in_the_last_twelve_months_(USD)" for n in range(36)
    ]
    table = pd.DataFrame(
        2e7 + 3e6 * normal(14, 36)[group] + 1e5 * normal(280, 36, seed=1), columns=names
    )
    table["email id"] = [
        f"<b>firstname.lastname.{n}@a-long-company-name.example.org" for n in range(280)
    ]
    table["account id"] = [f"{n:032x}x" for n in range(280)]
    table["plan"] = np.where(group % 2, "Unbroken" * 9, "A plan whose name runs on and on")
    folder = tmp_path_factory.mktemp("crowded") / "result"
    names = {0: "Our most loyal and longest standing customers"}
    kernelclust.cluster(table, 14, method="K-means", show_rows=True, names=names).save(folder)
    return folder


@pytest.fixture
def visit(browser):
    """Opens a result's page offline. It must ask for nothing and log nothing."""
    page, messages, requests = browser.new_page(offline=True), [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))
    page.on("request", lambda made: requests.append(made.url))

    def visit(folder, view="desktop"):
        width, media = VIEWS[view]
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        page.goto((folder / "report.html").as_uri())
        return page

    yield visit
    page.close()
    assert messages == []
    assert len([url for url in requests if not url.startswith("data:")]) == 1


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("result", ["penguins", "crowded", "comparison", "reproduction"])
def test_no_text_is_clipped_or_covered(visit, request, result, view):
    page = visit(request.getfixturevalue(result), view)
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 2
    assert all(widths)
    if result == "crowded" and view != "print":
        page.get_by_role("combobox").select_option("0")
    for level in [None, *page.locator(".levels label:visible").all()]:
        if level:
            level.click()
        assert page.evaluate(FAULTS, view != "print") == []
        assert page.evaluate("document.documentElement.scrollWidth") <= VIEWS[view][0]


@pytest.mark.parametrize(
    ("style", "fault"),
    [
        ("table { table-layout: fixed; width: 9rem }", "clipped"),
        ("p { line-height: 0.3 }", "overlap"),
    ],
)
def test_the_check_sees_a_broken_page(visit, penguins, style, fault):
    page = visit(penguins)
    page.add_style_tag(content=style)
    assert any(each.startswith(fault) for each in page.evaluate(FAULTS, True))


def test_the_switch_shows_what_another_k_gives(visit, run, shop, tmp_path):
    for k in (3, 2):
        run("cluster", "shop.csv", "-k", k, "--drop", "kind", "--out", k)
    page = visit(tmp_path / "3")
    shown = page.locator(".levels section:visible")
    assert shown.locator("table").count() == 0
    page.get_by_text("2 clusters", exact=True).first.click()
    sizes = pd.read_csv("2/labels.csv")["cluster"].value_counts().sort_index()
    assert shown.locator("td.figure").all_inner_texts() == list(map(str, sizes))
    assert shown.locator("tbody tr").first.inner_text().count("all of cluster") == 2


def test_an_id_is_found_and_a_cluster_is_listed(visit, crowded):
    page, labels = visit(crowded), pd.read_csv(crowded / "labels.csv")
    rows = page.locator("#rows tbody tr")
    page.get_by_role("searchbox").fill("LASTNAME.137@")
    expected = ["138", *map(str, labels.loc[137, :"cluster"])]
    assert rows.locator("td").all_inner_texts() == expected
    page.get_by_role("searchbox").fill("example")
    assert rows.count() == 100
    page.get_by_text("Show more").click()
    assert rows.count() == 200
    page.get_by_role("searchbox").fill("")
    page.get_by_role("combobox").select_option("5")
    assert rows.locator("td:first-child").all_inner_texts() == [
        str(at + 1) for at in labels.index[labels["cluster"] == 5]
    ]
