"""Drives the graph of a circuit's edges in headless Chromium.

    /usr/bin/python3 tests/report/circuit_browser_test.py build/headlight [unittest's arguments]

It needs what browser_test.py needs, and trains its own runs.
"""

import json
import re
from typing import Any

from opened_page_test import PageTest, main
from selenium.webdriver import ActionChains, Keys


class GraphTest(PageTest):
    """`circuit` is what the command printed as it wrote the page."""

    circuit: dict[str, Any]

    @classmethod
    def find_circuit(cls, run, *flags):
        page = cls.folder / "circuit.html"
        cls.circuit = json.loads(cls.headlight("circuit", run, *flags, "--out", page, "--json"))
        return page

    def attributes(self, selector, name):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.getAttribute(arguments[1]))"
        return self.browser.execute_script(script, selector, name)

    def widths(self):
        return [float(width) for width in self.attributes("#graph .edges path", "stroke-width")]

    def node(self, name):
        return self.shown(f"#graph [aria-label='{name}'], #graph [aria-label^='{name} ']")

    def exported_edges(self):
        """Each as the JSON names it, such as ("0.2", "1.0.k"), and whether it is dashed."""
        edges = re.findall(r'"(.+)" -> "(.+)" \[label="(\w*)".* style=(\w+)', self.export("graph", "dot").decode())
        return [(source, f"{node}.{port}".rstrip("."), style == "dashed") for source, node, port, style in edges]

    def edges_at(self, name):
        return [edge for edge in self.circuit["edges"] if name in (edge["from"], re.sub(r"\.[qkv]$", "", edge["to"]))]

    def check_the_drawn_edges_are_the_circuits(self):
        kept = [(edge["from"], edge["to"], edge["score"] < 0) for edge in self.circuit["edges"]]
        self.assertEqual(self.exported_edges(), kept)
        self.assertEqual(len(self.widths()), len(kept))
        dashes = self.attributes("#graph .edges path", "stroke-dasharray")
        self.assertEqual([dash is not None for dash in reversed(dashes)], [negative for _, _, negative in kept])


class ToyCircuit(GraphTest):
    @classmethod
    def make_page(cls):
        cls.headlight("train", "--out", cls.folder / "toy")
        return cls.find_circuit(cls.folder / "toy", "--over-training")

    def key_edge(self):
        return next(edge for edge in self.circuit["edges"] if edge["from"][0] == "0" and edge["to"].endswith(".k"))

    def test_it_opens_with_the_finding_and_the_circuit(self):
        self.assertIn(f"{len(self.circuit['edges'])} of the {self.circuit['graph_edges']} edges", self.one("h1").text)
        self.check_the_drawn_edges_are_the_circuits()
        self.assertEqual(len(self.all("#edge-table tbody tr")), len(self.circuit["edges"]))

    def test_every_tested_size_is_pruned_as_the_command_prunes_it(self):
        for point in (point for point in self.circuit["curve"] if point["largest"] > 0):
            with self.subTest(point["largest"]):
                sizes = [int(text.split(",")[0]) for text in self.texts("#tested-sizes button")]
                self.all("#tested-sizes button")[sizes.index(point["largest"])].click()
                self.assertEqual(len(self.widths()), point["edges"])
                shown = re.findall(r"Faithfulness (\S+)", self.one("#graph-size-readout").text)
                self.assertAlmostEqual(float(shown[0].replace("\u2212", "-")), point["faithfulness"], delta=0.006)

    def test_a_size_that_was_not_tested_has_no_faithfulness(self):
        self.one("#graph-size").send_keys(Keys.END, Keys.LEFT)
        self.assertRegex(self.one("#graph-size-readout").text, r"on a path\. This size was not tested\.$")
        self.assertGreater(len(self.exported_edges()), len(self.circuit["edges"]))

    def test_the_edges_grow_with_training(self):
        trained = self.widths()
        self.one("#graph-step").send_keys(Keys.HOME)
        first = self.circuit["training"][0]
        self.assertIn(f"Step {first['step']}: accuracy {first['accuracy']:.2f}", self.one("#graph-step-readout").text)
        self.assertLess(max(self.widths()), max(trained) / 2)
        self.one("#graph-step").send_keys(Keys.END)
        self.assertEqual(self.widths(), trained)
        self.assertIn("{from} → {to}".format(**self.key_edge()), self.texts("#edge-steps text"))

    def test_a_click_on_a_head_shows_its_label_rule_pattern_and_edges(self):
        edge = self.key_edge()
        name = edge["from"]
        head = json.loads(self.headlight("inspect", self.folder / "toy", "--json"))["heads"][int(name[2:])]
        self.node(edge["to"][:-2]).click()
        self.assertIn("induction", self.one("#node-facts h3").text)
        other = self.one("#node-pattern .pattern").get_attribute("innerHTML")
        self.node(name).click()
        self.assertEqual(self.one("#node-facts h3").text, f"Head {name}: {head['label']}")
        self.assertIn(head["rule"]["text"], self.one("#node-rule").text)
        self.assertEqual(self.one("#node-rule strong").text, head["rule"]["verdict"])
        self.assertNotEqual(self.one("#node-pattern .pattern").get_attribute("innerHTML"), other)
        self.assertIn("BOS", self.texts("#node-pattern .tokens text"))
        self.assertEqual(len(self.all("#node-edges tbody tr")), len(self.edges_at(name)))

    def test_the_keyboard_walks_from_the_input_to_the_logits(self):
        stage = self.shown("#graph .stage")
        stage.send_keys(Keys.UP * 5)
        self.assertEqual(self.one("#node-facts h3").text, "input")
        self.assertFalse(self.one("#node-pattern").is_displayed())
        stage.send_keys(Keys.DOWN)
        self.assertRegex(self.one("#node-facts h3").text, r"^Head 0\.")
        self.wait_for(lambda: "BOS" in self.texts("#node-pattern .tokens text"))
        stage.send_keys(Keys.DOWN * 5)
        self.assertEqual(len(self.all("#graph .brought-out path")), len(self.edges_at("logits")))
        stage.send_keys(Keys.ESCAPE)
        self.assertEqual(self.all("#graph .brought-out path"), [])

    def test_every_figure_exports_and_fits_a_phone(self):
        self.assertEqual(self.figures(), ["graph", "node-pattern", "circuit-steps", "edge-steps", "size-curve"])
        for figure in self.figures():
            self.assertEqual(self.exported_texts(figure), self.texts(f"#{figure} text"))
        self.check_narrow()

    def test_the_runs_own_report_has_the_graph_with_its_steps(self):
        self.browser.get((self.folder / "toy" / "report.html").as_uri())
        self.assertIn(f"{len(self.widths())} of the {self.circuit['graph_edges']} edges", self.one("#edges").text)
        trained = self.widths()
        self.one("#graph-step").send_keys(Keys.HOME)
        self.assertLess(max(self.widths()), max(trained) / 2)


class ManyEdges(GraphTest):
    @classmethod
    def make_page(cls):
        shape = ("--layers", 6, "--heads", 6, "--d-model", 48, "--d-ff", 48, "--context", 16)
        cls.headlight("train", "--out", cls.folder / "run", *shape, "--steps", 60)
        return cls.find_circuit(cls.folder / "run", "--edges", 1200, "--method", "eap")

    def test_over_a_thousand_are_drawn_and_a_hover_brings_out_a_nodes_own(self):
        self.assertGreater(len(self.circuit["edges"]), 1000)
        self.check_the_drawn_edges_are_the_circuits()
        ActionChains(self.browser).move_to_element(self.node("3.2")).perform()
        self.assertEqual(len(self.all("#graph .brought-out path")), len(self.edges_at("3.2")))
        self.assertLess(float(self.attributes("#graph .edges", "opacity")[0]), 0.5)
        self.assertEqual(self.figures(), ["graph", "node-pattern"])

    def test_on_a_phone_no_node_covers_another(self):
        self.check_narrow()
        script = "return [...document.querySelectorAll('[data-node]')].map((e) => e.getBoundingClientRect().toJSON())"
        boxes = self.browser.execute_script(script)
        self.assertGreater(len(boxes), 36)
        for i, a in enumerate(boxes):
            for b in boxes[:i]:
                self.assertTrue(b["right"] <= a["left"] or b["bottom"] <= a["top"], (a, b))


if __name__ == "__main__":
    main(__doc__)
