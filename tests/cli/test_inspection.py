"""The graph, the formulas and the report."""

import html
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import sympy as sp

import s2sad
from s2sad.inspection.report import page
from tests.reference import assert_close, central_differences, flat

X = np.linspace(0.2, 1.4, 12)
SCALE = 0.5


def damp(value, rate):
    return value * np.exp(-rate)


def recurrence(rate, inputs, verbose=False):
    state = 1.0
    for item in inputs:
        state = np.tanh(damp(state, rate) + item)
        if verbose:
            print(np.cos(state))
    return SCALE * state


def misfit(a, t, y):
    return np.sum(np.log(1 + (y - a * t) ** 2))


def hostile(x):
    parts = {'"</script>\\ <b>&amp;': x}
    return np.sin(parts['"</script>\\ <b>&amp;'])  # </script><script>document.title = "x"</script>


def python(transformation, function, **options):
    return transformation(function, target="python", **options)


def links(graph, role):
    return {(e.source.label, e.target.label) for e in graph.edges if e.role == role}


def test_the_graph_follows_the_users_expressions():
    graph = python(s2sad.differentiate, misfit).graph(2.0, X, X)
    forward = ["a", "□ * □", "□ - □", "□ ** 2", "1 + □", "np.log(□)", "np.sum(□)", "result"]
    backward = ["d_result", *(f"∂ {label}" for label in forward[-2:0:-1]), "d_a"]
    path = forward + backward
    inputs = {("t", "□ * □"), ("y", "□ - □")}
    assert links(graph, "flow") == set(zip(path, path[1:], strict=False)) | inputs
    nodes = {node.label: node for node in graph.nodes}
    assert (nodes["t"].role, nodes["t"].kind) == ("inactive", "float64[n]")
    assert not any(node.role == "saved" for node in graph.nodes)


def test_the_graph_has_loops_helpers_captured_and_saved_values():
    graph = python(s2sad.differentiate, recurrence).graph(0.3, X)
    nodes = {node.label: node for node in graph.nodes}
    helper = nodes["np.exp(□)"].cluster
    assert (helper.label, helper.parent.label) == ("damp", "for item in inputs")
    assert nodes["∂ np.tanh(□)"].cluster.label == "for item in inputs, reversed"
    assert links(graph, "carried") == {("state", "state"), ("d_state", "d_state")}
    assert "SCALE" in nodes and "d_SCALE" not in nodes and "np.cos(□)" not in nodes
    assert {node.label for node in graph.nodes if node.role == "saved"} == {"state"}
    assert graph.to_dot().count("subgraph cluster") == 6 == graph.to_mermaid().count("subgraph")


def test_text_in_a_graph_stays_text():
    graph = python(s2sad.differentiate, hostile).graph(1.0)
    label = "□['\"</script>\\\\ <b>&amp;']"
    assert label in ElementTree.fromstring(graph.to_svg()).itertext()
    quoted = re.findall(r'"([^"]*)"', graph.to_mermaid())
    assert label in [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), text) for text in quoted]
    assert "</script>" not in graph.to_mermaid()


def test_a_formula_of_numbers():
    def f(x, y):
        return x**2 * np.sin(y) if x > 0 else np.exp(x * y)

    x, y = sp.symbols("x y")
    value = sp.Piecewise((x**2 * sp.sin(y), x > 0), (sp.exp(x * y), True))
    found = python(s2sad.differentiate, f, wrt=(0, 1)).formula()
    for point in ({x: 0.7, y: 0.2}, {x: -0.7, y: 0.2}):
        want = [float(value.diff(symbol).subs(point)) for symbol in (x, y)]
        assert_close([float(part.subs(point)) for part in found], want, 1e-14)
    assert python(s2sad.hessian, lambda x: x**3 / 2).formula(1.0) == 3 * x


def stencil(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2) + np.sum(x) * x[0] * np.mean(np.tanh(x[::-1]))


def pairs(x):
    return np.sum(np.sin(np.sum(x[:, None] * x[None, 2:], axis=1)))


def running(x):
    state = 0.0
    for item in x[:4]:
        state = np.sin(state + item)
    return state


@pytest.mark.parametrize("x", [X[:3], X], ids=["short", "long"])
@pytest.mark.parametrize("function", [stencil, pairs, running])
def test_formulas_of_arrays_evaluate_to_the_gradient(function, x):
    found = python(s2sad.differentiate, function).formula(x)
    if not isinstance(found, sp.NDimArray):
        found = [found.subs({sp.Symbol("i"): i, sp.Symbol("n"): len(x)}) for i in range(len(x))]
    numbers = {sp.IndexedBase("x")[i]: item for i, item in enumerate(x)}
    got = [float(element.doit().xreplace(numbers)) for element in found]
    assert_close(got, flat(central_differences(function, (x,), (0,))), 1e-6)


def test_no_formula_for_a_loop_that_the_values_end():
    def halve(x):
        while x > 1:
            x = x / 2
        return x

    with pytest.raises(s2sad.S2sadError, match="no formula to show"):
        python(s2sad.differentiate, halve).formula(5.0)


def test_latex_names_what_is_shared(run, write):
    write("def f(x, y): return np.sin(x * y + 1) * np.exp(x * y + 1)")
    lines = run("show", "model.py:f", "--wrt", "x,y", "--latex").stdout.splitlines()
    assert lines[1] == r"  u_{0} &= x y + 1 \\"
    assert lines[-2].startswith(r"  \frac{\partial f}{\partial y} &= ")


def test_the_report_says_what_is_saved_fused_and_threaded():
    def rows(function, args, section):
        text = page(s2sad.differentiate(function), args, {})
        table = re.search(rf'<section id="{section}">(.*?)</section>', text, re.DOTALL)[1]
        return [re.sub(r"<.*?>", " ", row).split() for row in re.findall(r"<tr><td>.*", table)]

    ((depth, order, threaded, *_),) = rows(misfit, (2.0, X, X), "loops")
    assert (depth, order, threaded) == ("1", "any", "when")
    assert not rows(misfit, (2.0, X, X), "storage")
    assert ["saved", "in", "float64[:]"] in [r[1:4] for r in rows(recurrence, (0.3, X), "storage")]


def test_the_notebook_view_needs_a_call():
    derivative = python(s2sad.differentiate, misfit)
    assert derivative._repr_html_() is None
    derivative(2.0, X, X)
    inner = re.fullmatch(r'<iframe [^>]*srcdoc="([^"]*)"></iframe>', derivative._repr_html_())[1]
    assert "<title>misfit_grad</title>" in html.unescape(inner)


CLICK = """<script>
const rows = [...document.querySelectorAll("#source .row")];
rows.at(-1).click();
const linked = (place) => [...document.querySelectorAll(`${place} .linked`)];
document.body.textContent = [
  document.title, rows.at(-1).textContent, ...linked("#generated").map((row) => row.textContent),
  ...linked("#graph").map((node) => node.querySelector("text").textContent),
].join("\\n");
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_click_in_the_browser_links_source_code_and_graph(tmp_path):
    text = page(s2sad.differentiate(hostile), (1.0,), {})
    assert not re.search(r'(src|href)="', text) and os.path.dirname(__file__) not in text
    (path := tmp_path / "report.html").write_text(text + CLICK, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)  # root needs it
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    done = subprocess.run([*command, path.as_uri()], capture_output=True, check=True, timeout=120)
    body = html.unescape(re.search(r"<body>(.*)</body>", done.stdout.decode(), re.DOTALL)[1])
    title, source, *linked = body.splitlines()
    assert title == "hostile_grad" and source.endswith('document.title = "x"</script>')
    assert any("cos(x)" in line for line in linked) and "∂ np.sin(□)" in linked
    assert not any("def " in line for line in linked)
