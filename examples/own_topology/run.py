"""Place both kinds of request on a topology of one's own, and check the results."""

from pathlib import Path

import slicebed

HERE = Path(__file__).parent

campus = slicebed.describe_topology(HERE / "campus.gml")
print(f"{campus['name']}: {campus['nodes']} nodes and {campus['links']} links")

for name in ("chains.yaml", "networks.yaml"):
    workload = slicebed.load_workload(HERE / name)
    result = slicebed.place(workload, "bestfit" if workload.kind == "chains" else "nrm")
    figures = slicebed.validate(workload, result)
    print(f"{name}: accepted {figures['accepted']} of {figures['requests']}")
