import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests import samples
from tests.helpers import ROOT, results, tercet

FIGURES = {
    "mlp": {"confusion_matrix", "roc_and_precision_recall", "scale_by_depth"},
    "lenet": {"confusion_matrix", "filters"},
    "seq2seq": {"attention_1"},
}


def test_a_report_is_redrawn_from_the_folder_alone(network, trained):
    shutil.copytree(trained(network), "run", ignore=shutil.ignore_patterns("*.ckpt", "figures", "*.html"))
    program = "import sys, tercet.cli as c; c.main(['report', sys.argv[1]]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", program, Path("run").resolve()], cwd=ROOT, check=True)
    page, figures = Path("run/report.html").read_text(), {path.stem for path in Path("run/figures").iterdir()}
    assert figures >= FIGURES[network] | {"learning_curves", "gradient_norms", "architecture"}
    assert page.count("data:image/svg") == len(figures) and not re.search(r'(src|href)="(?!data:)', page)
    scores = results("run")["val"]
    assert (f"{scores['bleu']:.1f} BLEU" if network == "seq2seq" else f"right: {scores['accuracy']:.2%}") in page


def test_a_class_name_shows_as_typed(recipes):
    samples.customers().replace({"Churn": {"Yes": "<b>$x$", "No": r"_$\bad{$"}}).to_csv("table.csv", index=False)
    tercet("fit", *recipes["mlp"], "--data.path", "table.csv", "--run_dir", "run")
    page = Path("run/report.html").read_text()
    assert "&lt;b&gt;$x$" in page and "<b>" not in page
    assert {"<b>$x$", r"_$\bad{$"} <= set(ElementTree.parse("run/figures/confusion_matrix.svg").getroot().itertext())


def test_chosen_samples_are_traced_through_training():
    tercet("fit", "--config", "disc_shallow", "--trainer.max_epochs", 5, "--samples", "[3,2500]", "--run_dir", "run")
    norms = pd.read_csv("run/sample_gradients.csv")
    assert set(norms["row"]) == {3, 2500} and set(norms["epoch"]) == {0, 1, 3, 4} and (norms["gradient_norm"] > 0).all()
    assert {"flow_row_3.svg", "flow_row_2500.svg", "decision_boundary.svg"} <= {
        path.name for path in Path("run/figures").iterdir()
    }


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_compare_in_a_browser():
    from playwright.sync_api import expect, sync_playwright

    for name, rate in (("slow", 0.001), ("<b>fast", 0.03)):
        tercet("fit", "--config", "iris", "--trainer.max_epochs", 5, "--model.learning_rate", rate, "--run_dir", name)
    tercet("compare", "slow", "<b>fast", "--output", "compare.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.goto(Path("compare.html").resolve().as_uri())
        expect(page.locator(".legendtext")).to_have_text(["slow", "<b>fast"])
        expect(page.locator("table").last.locator("td")).to_have_text(["model.learning_rate", "0.001", "0.03"])
        page.locator(".legendtoggle").first.click()
        expect(page.locator(".scatterlayer .trace")).to_have_count(1)
        page.select_option("#metric", "val_accuracy")
        expect(page.locator(".ytitle")).to_have_text("val_accuracy")
        expect(page.locator(".scatterlayer .trace")).to_have_count(1)
        page.locator(".nsewdrag").hover(force=True)
        expect(page.locator(".hoverlayer")).to_contain_text("<b>fast")
        box = page.locator(".nsewdrag").bounding_box()
        page.mouse.down()
        page.mouse.move(box["x"] + 20, box["y"] + 20, steps=3)
        page.mouse.up()
        page.wait_for_function("chart.layout.xaxis.range[1] < 4")
