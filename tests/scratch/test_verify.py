import ast

from tercet.scratch import gru
from tests.helpers import ROOT, attempt, tercet


def test_every_check_passes():
    assert tercet("verify").out.count(" ok") == 12


def test_a_mismatch_fails(monkeypatch):
    monkeypatch.setattr(gru, "sigmoid", lambda z: z.sigmoid() + 1e-8)
    outcome = attempt("verify")
    assert outcome.status == 1 and outcome.out.count("MISMATCH") == 1 and "GRU" in outcome.err


def test_it_is_tensor_algebra_alone():
    nodes = [
        node for path in (ROOT / "tercet" / "scratch").glob("*.py") for node in ast.walk(ast.parse(path.read_text()))
    ]
    names = {
        getattr(node, key, None)
        for node in nodes
        for key in ("attr", "module", "name")
        if isinstance(node, ast.Attribute | ast.ImportFrom | ast.alias)
    }
    assert "einsum" in names and not {part for name in filter(None, names) for part in name.split(".")} & {
        "nn",
        "autograd",
        "backward",
        "grad",
        "tercet",
    }
