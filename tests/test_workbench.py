import base64
import csv
import io
import re
import shutil

import pytest
from conftest import cli, copy_of, serving
from fixtures import grant, write
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on the PATH")
HOSTILE = """=1+1 <img src=x onerror="window.hacked=1"><script>window.hacked=1</script> &amp; "valve" O'Brien"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def server(samples, tmp_path_factory):
    with serving(copy_of(samples.path, tmp_path_factory.mktemp("served"))) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def opened(browser, url, origin):
    """A page that fails the test if it has a script error, asks another host, or runs a patent's text."""
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith((origin, "data:", "blob:")) or faults.append(request.url)
        )
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("dialog", lambda dialog: dialog.accept())
        page.go = lambda route: page.goto(f"{origin}/#{route}")
        page.goto(url)
        yield page
        assert (faults, page.evaluate("window.hacked")) == ([], None)


@pytest.fixture
def page(browser, server):
    for page in opened(browser, cli("open", "--store", server.store).stdout.strip(), server.url):
        expect(page.locator(".card").first).to_be_visible()
        yield page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def card(page, figure):
    return page.locator(f'.card[data-figure$="/US9900000{figure.replace(":", "/figure/")}"]')


def expect_first(page, figure):
    expect(page.locator(".card").first).to_have_attribute(
        "data-figure", re.compile(figure.replace(":", "/figure/") + "$")
    )


def drag(page, locator, *corners):
    expect(locator.locator("img")).not_to_have_css("width", "0px")
    page.wait_for_function("layer => layer.style.width", arg=locator.element_handle())
    box = locator.bounding_box()
    for n, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        (page.mouse.up if n % 2 else page.mouse.down)()


def send_file(page, event, name, content):
    page.evaluate(
        """([event, name, content]) => {
            const data = new DataTransfer();
            data.items.add(new File([Uint8Array.from(atob(content), (sign) => sign.charCodeAt(0))], name));
            dispatchEvent(event === "drop" ? new DragEvent(event, { dataTransfer: data }) : new
            ClipboardEvent(event, { clipboardData: data }));
        }""",
        [event, name, base64.b64encode(content).decode()],
    )


def test_words_facets_the_address_and_the_keyboard(page):
    page.keyboard.press("/")
    page.keyboard.type("lenses\n")
    expect(page.locator(".card mark")).to_have_text(["lens", "lens"])
    expect(page.locator(".facet", has_text="sectional view")).to_have_text("sectional view2")
    page.locator(".facet", has_text="2010").click()
    expect(page.locator(".card")).to_have_count(1)
    page.reload()
    expect(page.get_by_label("Published from")).to_have_value("2010")
    page.go_back()
    expect(page.locator(".card")).to_have_count(2)
    page.get_by_label("Group").select_option("document")
    expect(page.locator(".results h3")).to_have_count(2)
    page.get_by_label("Words in the caption").focus()
    for key in ("ArrowDown", "ArrowRight", "s"):
        page.keyboard.press(key)
    expect(page.locator(".chip")).to_have_count(1)
    page.get_by_label("and before").fill("01/02/2005")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("ambiguous")


def test_images_feedback_and_folding(page, samples, model):
    gears, lens = (samples.image(samples.figure(name)["image"]) for name in ("US99000002B1:2A", "US99000001B2:2"))
    page.get_by_label("Query images").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": gears})
    expect_first(page, "2B1:2A")
    for event, count in (("paste", 2), ("drop", 3)):
        send_file(page, event, "b.png", lens)
        expect(page.locator(".chip img")).to_have_count(count)
    send_file(page, "drop", "notes.png", b"no picture")
    expect(page.locator("#toast")).to_contain_text("cannot be used")
    card(page, "2B1:3").get_by_label("Bad result").click()
    expect(card(page, "2B1:3")).to_have_count(0)
    card(page, "3B2:3").get_by_label("Good result").click()
    expect(card(page, "3B2:3").get_by_label("Good result")).to_have_attribute("aria-pressed", "true")

    page.go("upload")
    page.get_by_label("Read as").select_option("figures")
    page.get_by_label("Patent files").set_input_files({"name": "twin.png", "mimeType": "image/png", "buffer": lens})
    expect(page.locator(".status")).to_have_text("read")
    page.go("search?figure=US99000002B1:1")
    button(page, "+1 alike").click()
    page.locator(".card", has_text="twin.png").get_by_role("link", name="twin.png", exact=True).click()
    button(page, "Delete…").click()
    button(page, "Delete it").click()
    expect(page.locator("#toast")).to_contain_text("deleted")


def test_the_figure_page_and_a_search_by_detail(page):
    page.go("figure?name=US99000002B1:2A")
    numeral = page.get_by_label("22: pinion")
    numeral.hover()
    expect(numeral.locator(".tip")).to_be_visible()
    numeral.click()
    expect(page.locator("mark.chosen").first).to_have_text("22")
    width = page.locator(".layer").bounding_box()["width"]
    page.get_by_label("Zoom in", exact=True).click()
    assert page.locator(".layer").bounding_box()["width"] > 1.3 * width
    button(page, "Fit").click()
    button(page, "Turn").click()
    drag(page, page.locator(".layer"), (0.02, 0.02), (0.98, 0.6))  # turned, the top is the picture's left
    expect(page.locator(".chip")).to_contain_text("Detail of")
    assert re.search(r"percent%3A2%2C2%2C58%2C96", re.sub(r"\d+\.\d+", lambda m: str(round(float(m[0]))), page.url))
    page.get_by_label("Own document").check()
    expect_first(page, "2B1:2A")
    expect(page.locator(".card .box").first).to_be_visible()
    page.locator(".card .picture").first.click()
    expect(page.locator(".viewer:visible")).to_have_count(2)
    page.get_by_label("Overlaid").check()
    expect(page.locator(".overlay canvas")).to_be_visible()
    page.get_by_role("link", name="US99000002B1", exact=True).click()
    expect(page.locator("dl")).to_contain_text("Example Projection")
    button(page, "Page 3").click()
    expect(page.locator("dialog .tag")).to_have_text(["Fig. 2A", "Fig. 2B"])


def test_the_editor(page):
    page.go("search?text=gear")
    expect(page.locator(".card")).to_have_count(2)
    page.get_by_text("Show SPARQL").click()
    page.locator(".CodeMirror").click()
    page.keyboard.press("Control+Enter")
    expect(page.locator("td img")).to_have_count(2)
    page.get_by_label("Cookbook").select_option(label="by-class")
    button(page, "Run").click()
    expect(page.locator("table")).to_contain_text("US99000002B1")
    page.go("sparql?query=SELECT * { ?f a pir:Circuit }")
    expect(page.locator(".CodeMirror")).to_contain_text("pir:Circuit }")
    button(page, "Run").click()
    page.locator("td img").click()
    expect(page.locator("h1")).to_contain_text("Fig. 3")
    page.go("sparql?query=SELEKT")
    button(page, "Run").click()
    expect(page.get_by_role("alert")).to_contain_text("line 1")


def test_upload_hostile_text_and_the_report(page, server, tmp_path):
    escaped = HOSTILE.replace("&", "&amp;").replace("<", "&lt;")
    files = [
        write(tmp_path / "a.xml", grant(title=escaped, captions=[f"FIG. 1 is a view of {escaped}"])),
        write(tmp_path / "<b>.pdf", "x"),
    ]
    page.go("upload")
    page.get_by_label("Patent files").set_input_files(files)
    expect(page.locator(".status")).to_have_text(["read", "refused"])
    send_file(page, "drop", "a.xml", files[0].read_bytes())
    expect(page.locator(".status").first).to_have_text("unchanged")
    page.get_by_role("link", name="US99000010B2").click()
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    page.go("search")
    page.get_by_label("Words in the caption").fill(""""valve" O'Brien \\" """)
    page.keyboard.press("Enter")
    expect(page.locator(".caption")).to_have_text([re.compile("O'Brien")])
    page.get_by_label("Collect", exact=True).click()
    page.locator(".card .picture").click()
    expect(page.locator(".lead")).to_contain_text(HOSTILE)
    page.get_by_role("link", name="Collection").click()
    expect(page.locator("dl")).to_contain_text("""Words"valve" O'Brien""")
    with page.expect_download() as download:
        button(page, "Save as CSV").click()
    (row,) = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert (row["number"], row["title"]) == ("US99000010B2", "'" + HOSTILE)
    page.emulate_media(media="print")
    expect(page.locator("pre")).to_be_visible()
    expect(page.locator("nav")).to_be_hidden()
    assert server.call("/api/document?name=US99000010B2", method="DELETE", write=True).status == 204


def test_prior_art_and_its_map(page, sample_pdfs, model):
    page.go("document?name=US99000002B1")
    page.locator("main").get_by_role("link", name="Prior art").click()
    expect(page.locator(".candidate").first).to_contain_text("US99000001B2")
    expect(page.locator(".candidate .status").first).to_have_text("published before")
    expect(page.locator(".candidate").first.locator(".pair img").first).to_be_visible()
    page.get_by_label("Date").fill("2002")
    page.keyboard.press("Enter")
    expect(page.locator(".candidate .status")).to_have_text(["filed before"])

    page.go("prior-art")
    page.get_by_label("Or paste its text").fill("A pump whose piston <b>damps</b> the pressure")
    button(page, "Search with this text").click()
    expect(page.locator(".candidate").first.locator("mark").first).to_be_visible()
    assert "piston" not in page.url
    page.get_by_role("link", name="Map").click()
    expect(page.locator("circle")).to_have_count(3)
    page.locator("circle").last.hover()
    expect(page.locator(".peek img")).to_be_visible()
    page.get_by_label("Least correlation").fill("0.1")
    expect(page.locator("tbody tr")).to_have_count(1)
    button(page, "Narrow to the topic's cluster").click()
    expect(page.locator("circle")).to_have_count(1)

    page.go("prior-art")
    page.get_by_label("Or choose its file").set_input_files(sample_pdfs[1])
    expect(page.locator(".candidate")).to_have_count(2)


def test_curation(page, server):
    page.go("curate")
    page.get_by_label("Add a class under sectional view").click()
    page.get_by_label("Name").fill('lens "section"')
    page.get_by_label("Caption phrases").fill("lens\nLinsenschnitt@de")
    button(page, "Preview").click()
    expect(page.locator(".tile img")).to_have_count(2)
    button(page, "Add").click()
    expect(page.locator("#toast")).to_contain_text("2 figures moved")
    page.get_by_role("link", name="Classes").click()
    expect(page.locator(".branch", has_text='lens "section"').locator(".badge")).to_have_text("2")

    page.go("figure?name=US99000001B2:2")
    button(page, "Why?").click()
    expect(page.locator("dl")).to_contain_text('The caption says "lens"')
    button(page, "Correct…").click()
    page.locator("dialog select").first.select_option(label="\u2003photograph")
    button(page, "Save the class").click()
    expect(page.locator("dl")).to_contain_text("photo (1)")
    button(page, "Correct…").click()
    drag(page, page.locator("dialog .layer"), (0.1, 0.5), (0.5, 0.95), (0.52, 0.5), (0.9, 0.95))
    button(page, "Split into 2").click()
    expect(page.locator("dialog")).to_have_count(0)

    server.update(
        "DELETE { ?f pir:categoryConfidence ?c } INSERT { ?f pir:categoryConfidence 0.01 } WHERE { ?f a "
        "pir:Circuit ; pir:categoryConfidence ?c }"
    )
    page.go("curate?tab=review")
    expect(page.locator(".card").first).to_contain_text("US99000002B1 Fig. 3")
    button(page, "Confirm").click()
    expect(page.locator("main")).not_to_contain_text("US99000002B1 Fig. 3")
    page.get_by_role("link", name="Corrections").click()
    for count in (1, 2, 3):
        button(page, "Undo").click()
        expect(page.get_by_role("cell", name="undone")).to_have_count(count)
    page.get_by_role("link", name="Add a class").click()
    button(page, "Remove LensSection").click()
    expect(page.locator("#toast")).to_contain_text("removed")


@pytest.mark.parametrize(
    "route",
    [
        "search?figure=US99000001B2:2",
        "figure?name=US99000001B2:2",
        "document?name=US99000001B2",
        "prior-art?topic=US99000002B1",
        "prior-art?topic=US99000002B1&view=map",
        "sparql",
        "upload",
        "curate",
        "curate?tab=add",
        "collection",
    ],
)
def test_pages_fit_a_tablet_and_label_their_controls(page, route):
    page.set_viewport_size({"width": 768, "height": 1024})
    page.go(route)
    page.reload(wait_until="networkidle")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 768
    assert not page.evaluate("""[...document.querySelectorAll("input, select, textarea, button, a")].filter((control) =>
        !(control.labels?.length || control.ariaLabel || control.textContent ||
        control.querySelector("img[alt]")?.alt)).map((control) => control.outerHTML)""")


def test_a_link_gives_write_access_once_and_an_empty_store_says_what_to_do(browser, tmp_path):
    with serving(tmp_path / "store") as server:
        link = cli("open", "--store", server.store).stdout.strip()
        assert server.token not in link
        for access in ("", "Read only"):
            for page in opened(browser, link, server.url):
                expect(page.locator(".state")).to_contain_text("no figures yet")
                expect(page.locator("#access")).to_have_text(access)
                assert "code" not in page.url
        assert server.call("/api/session", "ffffffff.0.0", "text/plain").status == 403
    assert "no server is running" in cli("open", "--store", tmp_path / "store").stderr


def test_a_chart_stands_beside_its_drawing(page):
    page.get_by_text("Flowcharts", exact=True).click()
    page.get_by_label("Steps, in order").fill("measure; take the picture")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_have_count(1)
    card(page, "1B2:3").locator(".picture").click()
    expect(page.locator(".chart .node div").nth(1)).to_have_text("IS IT SHARP?")
    expect(page.locator(".chart .edge")).to_have_count(3)
    with page.expect_download() as saving:
        button(page, "Graphviz").click()
    assert "digraph" in saving.value.path().read_text()
    page.get_by_role("link", name="Similar charts").click()
    expect_first(page, "3B2:4")


def test_molecules_are_searched_and_shown(page, server):
    figure = "<https://w3id.org/kg-pir/id/document/US99000002B1/figure/3>"
    server.update(f"""INSERT DATA {{ {figure} pir:molecule <urn:m> .
        <urn:m> pir:smiles "Oc1ccccc1" ; pir:confidence 0.4 }}""")
    page.get_by_text("Chemistry", exact=True).click()
    page.get_by_label("Holds the substructure").fill("c[OH]")
    page.keyboard.press("Enter")
    expect(page.locator(".card .caption")).to_have_text(["Oc1ccccc1"])
    page.locator(".card .picture").click()
    expect(page.locator(".molecule")).to_contain_text("doubtful")
    page.wait_for_function("image => image.naturalWidth", arg=page.locator(".molecule img").element_handle())
    page.get_by_role("link", name="Similar molecules").click()
    expect(page.locator(".card .score")).to_have_text(["1.00"])


def test_results_follow_each_stroke(page, model):
    button(page, "Draw").click()
    box, addresses = page.locator(".sketchpad canvas").bounding_box(), []

    def searched():
        page.wait_for_url(lambda url: "method=sketch" in url and url not in addresses)
        addresses.append(page.url)
        expect(page.locator(".card .score").first).to_be_visible()

    for corners in ([(0.2, 0.2), (0.8, 0.2), (0.8, 0.7), (0.2, 0.7), (0.2, 0.2)], [(0.3, 0.3), (0.7, 0.6)]):
        for n, (x, y) in enumerate(corners):
            page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
            if not n:
                page.mouse.down()
        page.mouse.up()
        searched()
    page.keyboard.press("Control+z")
    searched()
    button(page, "Undo").click()
    page.wait_for_url(lambda url: "sketch" not in url)
    expect(button(page, "Undo")).to_be_disabled()
