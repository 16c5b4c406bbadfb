"""`slicebed reproduce`: in miniature, and with --optin at the papers' sizes."""

import csv
from dataclasses import replace

import pytest

from slicebed.api.reproduce import reproduce
from slicebed.model.errors import InputError
from slicebed.study.charts import draw
from slicebed.study.papers import inds, saddqn
from slicebed.study.papers.claims import FAILS, HOLDS, UNCLEAR
from slicebed.study.results import Results

FIGURES = {"saddqn": range(4, 9), "inds": range(5, 15)}


def check_outputs(paper, out, read_page):
    for ending in ("pdf", "png"):
        numbers = sorted(int(path.name[3:5]) for path in out.glob(f"figures/*.{ending}"))
        assert numbers == list(FIGURES[paper])
    with (out / "claims.csv").open(newline="", encoding="utf-8") as file:
        claims = list(csv.DictReader(file))
    page = read_page(out / "report.html")
    assert claims
    assert all(claim["measured"] in page.texts for claim in claims)
    assert "nan" not in page.text
    return page


@pytest.fixture(scope="module")
def small_inds(tmp_path_factory):
    out = tmp_path_factory.mktemp("inds")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inds, "REQUESTS", (5, 15))
        return reproduce("inds", out=out, seeds=2).results, out


def test_inds_draws_every_figure_and_says_that_its_graph_is_generated(small_inds, read_page):
    results, out = small_inds
    assert not results.failed
    page = check_outputs("inds", out, read_page)
    assert "generated graph of 84 nodes and 93 links" in page.text
    assert {*inds.PLACERS} <= {*page.texts}


@pytest.mark.parametrize(("acceptance", "expected"), [(2.0, HOLDS), (0.0, FAILS), (None, UNCLEAR)])
def test_verdicts_follow_the_runs(acceptance, expected, small_inds):
    def rigged(run):
        if run.placer != inds.INDS:
            return run.model_copy(update={"values": run.values | {"acceptance": 1.0}})
        if acceptance is None:
            return run.model_copy(update={"values": {}, "status": "failed"})
        return run.model_copy(update={"values": run.values | {"acceptance": acceptance}})

    results = replace(small_inds[0], runs=tuple(map(rigged, small_inds[0].runs)))
    verdicts = {claim.statement[:20]: claim.verdict for claim in inds.claims(results)}
    assert verdicts["InDS accepts the mos"] == verdicts["Acceptance is 28% hi"] == expected


def test_saddqn_draws_every_figure(tmp_path, monkeypatch, read_page):
    monkeypatch.setattr(saddqn, "REQUESTS", {8: (3, 6), 16: (3, 6)})
    monkeypatch.setattr(saddqn, "_BY_TYPE", {"8 servers": 6, "16 servers": 6})
    monkeypatch.setattr(saddqn, "_LIGHT_LOAD", {"8 servers": 3, "16 servers": 3})
    done = reproduce("saddqn", out=tmp_path, seeds=2)
    assert not done.results.failed
    assert {*saddqn.PLACERS} <= {*check_outputs("saddqn", tmp_path, read_page).texts}
    assert {claim.verdict for claim in done.claims if "50 / 50" in claim.statement} == {FAILS}

    failed = (
        run.model_copy(update={"values": {}, "status": "failed"}) for run in done.results.runs
    )
    nothing = Results(tuple(failed), "requests")
    assert {claim.verdict for claim in saddqn.claims(nothing)} == {UNCLEAR}
    assert all(draw(chart).axes for chart in saddqn.charts(nothing)[:2])


@pytest.mark.parametrize(
    ("paper", "topology", "message"),
    [
        ("ind", None, "Did you mean 'inds'"),
        ("saddqn", "fattree:4", "--topology is for inds"),
        ("inds", "absent.gml", "absent.gml"),
    ],
)
def test_bad_input(paper, topology, message, tmp_path):
    with pytest.raises(InputError, match=message):
        reproduce(paper, out=tmp_path, topology=topology)


@pytest.mark.optin
@pytest.mark.parametrize("paper", FIGURES)
def test_at_full_size(paper, cli, tmp_path, read_page):
    assert "holds" in cli("reproduce", paper, "--out", "out").stdout
    check_outputs(paper, tmp_path / "out", read_page)
