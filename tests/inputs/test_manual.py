"""The files printed in the manual are valid."""

import re

from slicebed.model.reading import load_result, load_workload
from slicebed.model.validate import validate


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_printed_results_fit_the_printed_workloads(root, write):
    chains, networks, *results = blocks(root / "docs/formats.md", "json")
    for text, result in zip((chains, networks), results, strict=True):
        workload = load_workload(write("a.json", text))
        assert validate(workload, load_result(write("r.json", result), workload))["accepted"] == 1


def test_the_printed_short_forms_load(root, write):
    texts = blocks(root / "docs/workloads.md", "yaml")
    assert [len(load_workload(write("a.yaml", text)).requests) for text in texts] == [200, 2]
