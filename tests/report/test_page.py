"""The report, as a real browser shows it."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from lingp.kernels.operators import OPERATORS
from lingp.model.export.latex import Latex
from lingp.model.front import Front
from lingp.model.terms import term_shares
from lingp.program.formula import Constant, Formula
from lingp.program.printing import format_name
from lingp.report.explanations import explain_choice
from lingp.report.mathml import MathML
from lingp.report.page import write_report
from lingp.validation.cross_validation import CrossValidation, Errors

PICTURES = ["effects", "front", "predictions", "residuals", "program"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser(program_on_path):
    path = program_on_path("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def open_report(*arguments):
        path = tmp_path / "report.html"
        write_report(path, *arguments)
        page.goto(path.as_uri())
        assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]
        return page

    yield open_report
    page.close()


def loaded_pictures(page):
    return page.eval_on_selector_all(
        "img", "all => all.filter(img => img.naturalWidth).map(img => img.closest('figure').id)"
    )


def test_a_regression(opened, front_of, X):
    front = front_of(["3", "2.5*a", "2.5*a/(a + 1) + `kind=red`"], X)
    y = front.chosen.predict(X) + 0.1 * X["b"]
    model = replace(
        front.chosen,
        certificate=front.chosen.certify(X, y),
        formula=Formula(front.chosen.program, (Constant(True, error=0.031), Constant())),
        ranges={"a": (1.25, 2.75)},
    )
    page = opened(front.with_chosen(model), X, y)
    assert loaded_pictures(page) == PICTURES
    top, bottom = (row.bounding_box() for row in page.locator("mfrac > mrow").all())
    assert top["y"] + top["height"] <= bottom["y"]
    assert page.inner_text(".claim") == model.certificate.claim
    assert page.locator("#constants td").all_inner_texts() == ["c1", "2.500", "0.031"]
    assert "cannot tell this formula from members 0 and 1" in page.inner_text("#rivals")
    assert page.locator("#ranges td").all_inner_texts()[:3] == ["a", "1.25", "2.75"]
    assert page.locator(".warning b").all_inner_texts() == ["b"]

    page.click("text=Every formula")
    assert page.inner_text("#members .chosen code") == str(model)
    page.click("summary:text-is('Python')")
    assert page.inner_text("details[open] pre") == model.export("python")
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_a_classifiers_names_stay_text(opened, front_of, X):
    names = ["<script>document.title=1</script>", "</math><i>温度&amp;", "{{ 7*7 }}\x01$"]
    X = dict(zip(names, X.values(), strict=True))
    classes = ("<i>no", "_$yes$")
    formula = f"{format_name(names[0])} - {format_name(names[1])}*{format_name(names[2] + '=red')}"
    front = front_of([formula], X, classes=classes, targets=("</title><i>",), loss="log")
    validation = CrossValidation("rows", 5, 200, Errors((0.125,)), Errors((0.25,)))
    page = opened(front, X, np.resize(classes, 200), validation)
    assert loaded_pictures(page) == PICTURES
    assert page.title() == "A formula for </title><i>"
    assert page.locator("script, i").count() == 0
    assert {*names[:2], "score__$yes$"} < set(page.locator("mi").all_text_contents())
    assert "12.5%" in page.inner_text("#validation")


def test_a_constant_that_fits_exactly(opened, front_of, X):
    model = replace(front_of(["4"], X).chosen, error=0.0, score=0.0)
    page = opened(Front([model]), X, np.full(200, 4))
    assert loaded_pictures(page) == ["front", "predictions", "residuals", "program"]
    assert "no certificate" in page.inner_text("#certificate")


def test_an_enormous_formula_with_two_outputs_shows_as_steps(opened, front_of, X):
    front = front_of(["u = a;" + "u = sin(u) + cos(u);" * 80 + "u; b"], X, targets=("p", "q"))
    page = opened(front, X, front.chosen.predict(X))
    assert page.locator("#formula mi:text-is('sin')").count() == 80
    assert "too large to draw" in page.inner_text("body")


def test_mathml_has_every_form_that_latex_has():
    assert MathML.forms.keys() == Latex.forms.keys()
    assert {*MathML.forms, *MathML.functions, "square"} >= set(OPERATORS)


def test_the_choice_is_explained_from_the_figures(front_of, X):
    front = front_of(["1", "2*a", "2*a + b"], X, chosen=1)
    text = explain_choice(front)
    assert "size 3 does best" in text
    assert "size 5, though size 3 does best" in explain_choice(front.choose(2))


def test_a_long_formula_shows_as_terms_largest_first(opened, front_of, X):
    text = "0.0123456*a - 31.234567*`kind=red` + 2.3456789*sin(a*b) - 1.2345678*exp(b) + 0.1234567"
    model = front_of([text], X).chosen
    model = replace(model, term_shares=term_shares(model.formula, model.inputs(X)))
    page = opened(Front([model]), X, model.predict(X), None, None, np.arange(200) < 40)
    numbers = [n for n in page.locator("#formula mn").all_text_contents() if "." in n]
    assert numbers == ["31.234567", "1.2345678", "2.3456789", "0.0123456", "0.1234567"]
    assert page.locator(".share").all_inner_texts()[3:] == ["<1%", ""]
    assert "test rows" in page.inner_text("#predictions")
