"""What a notebook is given for each of the command's pages."""

import base64
import gzip
import json
import os
import re
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from headlight._page import Page

KINDS = ("report", "sweep", "circuit")
DATA = re.compile(r'(?<=type="application/json">)[^<]*')


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for arguments in (
        "sweep --vary heads=1,2 --steps 4 --d-model 16 --batch 4 --out sweep",
        "train --steps 4 --heads 2 --d-model 16 --batch 4 --out report",
        "circuit report --edges 30 --out circuit.html",
    ):
        subprocess.run([os.environ["HEADLIGHT_BINARY"], *arguments.split()], cwd=folder, check=True)
    files = {"report": "report/report.html", "sweep": "sweep/report.html", "circuit": "circuit.html"}
    return {kind: Page((folder / file).read_text("utf-8"), f"a {kind}") for kind, file in files.items()}


def data_of(page):
    return json.loads(DATA.findall(page.html)[0])


def with_data(page, data):
    return Page(DATA.sub(lambda _: json.dumps(data).replace("<", r"\u003c"), page.html, count=1), page.text)


def shapes(page, tag):
    return list(ElementTree.fromstring(page.svg()).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def texts(page):
    return [text.text for text in shapes(page, "text")]


def elements(markup):
    found = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag, attrs):
            found.append((tag, dict(attrs)))

    Parser().feed(markup)
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_a_notebook_gets_the_packed_page_in_a_sandbox_over_its_still(pages, kind):
    page = pages[kind]
    bundle = page._repr_mimebundle_()
    assert bundle["text/plain"] == repr(page) == str(page) == f"a {kind}"
    assert bundle["image/svg+xml"] == page.svg()

    found = elements(bundle["text/html"])
    assert [tag for tag, _ in found] == ["div", "img", "iframe"]
    image, frame = found[1][1], found[2][1]
    assert base64.b64decode(image["src"].split(",")[1]).decode() == page.svg()
    assert frame["sandbox"] == "allow-scripts allow-downloads"
    packed = re.findall(r"atob\('(.*?)'\)", frame["srcdoc"])[0]
    assert gzip.decompress(base64.b64decode(packed)).decode() == page.html
    assert len(packed) < 0.7 * len(page.html)


def test_a_notebook_may_ask_for_some_forms(pages):
    assert list(pages["sweep"]._repr_mimebundle_(include={"text/plain"})) == ["text/plain"]
    assert list(pages["sweep"]._repr_mimebundle_(exclude={"text/html"})) == ["image/svg+xml", "text/plain"]


def test_a_reports_still_has_the_loss_and_every_head(pages):
    assert len(shapes(pages["report"], "image")) == 4
    assert {"training", "validation", "0.0", "0.1", "1.0", "1.1"} <= set(texts(pages["report"]))


def test_a_report_without_a_history_has_no_chart(pages):
    data = data_of(pages["report"])
    data["history"].update(loss=[], val_loss=[])
    page = with_data(pages["report"], data)
    assert "step" not in texts(page)
    assert len(shapes(page, "image")) == 4


@pytest.mark.parametrize("loss", [[[0, 0]], [[0, 2], [9, 2]], [[0, -1], [1, None], [2, 1e30]]])
def test_flat_and_diverged_losses_are_drawn(pages, loss):
    data = data_of(pages["report"])
    data["history"].update(loss=loss, val_loss=[[0, None]])
    (line,) = shapes(with_data(pages["report"], data), "polyline")
    assert re.fullmatch(r"[\d., ]+", line.get("points"))


def test_the_still_of_many_noisy_heads_stays_small(pages):
    data = data_of(pages["report"])
    heads = [{"layer": i // 12, "head": i % 12, "label": "induction"} for i in range(288)]
    data["analysis"]["heads"] = heads
    data["samples"][0].update(
        tokens=["a"] * 16,
        heads=[f"{head['layer']}.{head['head']}" for head in heads],
        frames=[{"levels": base64.b64encode(os.urandom(288 * 16 * 16)).decode()}],
    )
    page = with_data(pages["report"], data)
    assert len(page.svg()) < 110_000
    assert "first 144 of 288 heads" in texts(page)[-1]


def test_a_sweeps_still_names_each_group_in_the_pages_colours(pages):
    assert {"heads=1", "heads=2"} <= set(texts(pages["sweep"]))
    recoloured = Page(pages["sweep"].html.replace("#0072b2", "#123456"), "")
    assert [line.get("stroke") for line in shapes(recoloured, "polyline")] == ["#123456", "#c85200"]


def test_a_circuits_still_has_its_largest_edges(pages):
    graph = data_of(pages["circuit"])["graph"]
    assert len(shapes(pages["circuit"], "path")) == 20
    assert {graph["nodes"][edge["from"]]["name"] for edge in graph["edges"][:20]} <= set(texts(pages["circuit"]))


def test_a_users_text_stays_text(pages):
    data = data_of(pages["sweep"])
    data["groups"][0]["name"] = '</text><script>&"\x00\uffff\ud800'
    html = re.sub("<h1>.*</h1>", '<h1>">&lt;script> &amp;</h1>', with_data(pages["sweep"], data).html)
    page = Page(html, "")
    assert {'"><script> &', '</text><script>&"\ufffd\ufffd\ufffd'} <= set(texts(page))
    assert [tag for tag, _ in elements(page._repr_mimebundle_()["text/html"])] == ["div", "img", "iframe"]


def test_the_name_decides_what_is_saved(pages, tmp_path):
    page = pages["report"]
    page.save(tmp_path / "still.svg")
    page.save(str(tmp_path / "page.HTML"))
    with pytest.raises(ValueError, match=r"still\.png.*\.svg.*\.html"):
        page.save(tmp_path / "still.png")
    saved = {file.name: file.read_text("utf-8") for file in tmp_path.iterdir()}
    assert saved == {"still.svg": page.svg(), "page.HTML": page.html}


def test_other_html_has_no_still():
    with pytest.raises(ValueError, match="not a page"):
        Page("<p>Hello</p>", "Hello").svg()
