"""The reports of a run on the testbed and of training, from simulated packets."""

import pytest

from slicebed.agent.training import CurvePoint, ErrorPoint
from slicebed.api.place import place
from slicebed.model.calibration import Calibration
from slicebed.model.generate import preset
from slicebed.study.emulation_report import write_emulation_report
from slicebed.study.emulation_tables import flow_table, rejection_table
from slicebed.study.training_report import write_training_report
from tests.study.simulated import simulated_run


@pytest.fixture
def report(tmp_path, read_page):
    def write(workload, *arguments, **options):
        result, summary, recording = simulated_run(workload, *arguments, **options)
        write_emulation_report(tmp_path / "report.html", workload, result, summary, recording)
        return read_page(tmp_path / "report.html"), summary, recording

    return write


def test_chains_with_awkward_names_and_a_slow_server(chains, report):
    first, hasty, *others = chains.requests
    requests = [
        first.replace(id="<script>", type="$a_b & c^$"),
        hasty.replace(id="=1+1", deadline=1e-6),
        *others,
    ]
    workload = chains.replace(name="<b>bold</b>", requests=requests)
    servers = [workload.substrate.ids[server] for server in workload.substrate.graph.servers]
    faults = Calibration(server_speed=dict.fromkeys(servers, 0.5))
    page, summary, _ = report(workload, "bestfit", faults)
    assert page.tags.count("section") == page.texts.count("deadline") == 11
    assert {"<script>", "$a_b & c^$", "=1+1", "0 of 11", "missed"} <= {*page.texts}
    assert f"{summary.flows[0].measured_p99 * 1e3:,.2f}" in page.texts
    for words in ("even an empty network", "<b>bold</b>", "divided by 4.5", "server h1 at 50%"):
        assert words in page.text


def test_networks_show_every_virtual_link_and_the_terminal_the_worst(report):
    networks = preset("inds").on("waxman:16:30").with_requests(count=10).draw()
    names = map(networks.substrate.link_name, range(len(networks.substrate.links)))
    page, summary, recording = report(
        networks, "nrm", Calibration(link_capacity=dict.fromkeys(list(names)[:3], 0.001))
    )
    lossy = summary.totals.verdicts["lossy"]
    assert 0 < lossy < 40 < len(summary.flows) < page.tags.count("tr")
    assert "Packets lost (%)" in page.texts
    short = flow_table(summary, recording)
    assert [str(row[-1]) for row in short.rows] == ["lossy"] * lossy + ["met"] * (40 - lossy)


def test_runs_with_no_slice_or_no_packet(chains, report):
    hasty = chains.replace(requests=[chains.requests[0].replace(deadline=1e-6)])
    assert "nothing was measured" in report(hasty, "bestfit")[0].text
    assert "nothing was delivered" in report(chains, "bestfit", seconds=1e-9)[0].text


def test_the_whole_table_of_rejections_names_every_one():
    workload = preset("saddqn").on("fattree:4:2").draw()
    result = place(workload, "bestfit")
    named = [row[1].split(", ") for row in rejection_table(workload, result, whole=True).rows]
    rejected = {str(decision.id) for decision in result.decisions if not decision.accepted}
    assert {name for names in named for name in names} == rejected
    assert rejection_table(workload, result).rows[0][1].endswith("…")


def test_measured_training(tmp_path, read_page):
    curve = [CurvePoint(n, n, "analytic" if n % 4 else "measured", n / 40) for n in range(40)]
    errors = [ErrorPoint(n, 1000 * n, 0.2 / n) for n in range(1, 11)]
    found = Calibration(server_speed={"<script>": 0.8, "h2": 1}, link_capacity={"a,b": 0.5})
    write_training_report(tmp_path / "report.html", "saddqn", curve, errors, found)
    page = read_page(tmp_path / "report.html")
    expected = {"on the analytic model", "measured on the testbed", "20.0% → 2.0%"}
    assert expected | {"<script>", "80.0%", "a,b", "50.0%"} <= {*page.texts}
    assert page.texts.count("slow") == 2


def test_training_that_recorded_nothing(tmp_path, read_page):
    write_training_report(tmp_path / "report.html", "inds", [])
    assert "before any reward" in read_page(tmp_path / "report.html").text
