"""Let packets tell an agent that a server is slow.

Run: sudo .venv/bin/python examples/measured_training.py
"""

import slicebed

hidden = slicebed.Calibration(server_speed={"h1": 0.7})  # Only the testbed is told.
seen = slicebed.draw_workload("fattree:4:4", preset="saddqn", seed=1, requests={"count": 6})
unseen = slicebed.draw_workload("fattree:4:4", preset="saddqn", seed=2, requests={"count": 6})

weights = "runs/measured.safetensors"
training = slicebed.train("saddqn", seen, out=weights, measured=True, faults=hidden, minutes=0.2)
print(training.weights.calibration.describe())

for name, file in {"Shipped": None, "Trained": weights}.items():
    run = slicebed.emulate(unseen, weights=file, faults=hidden, seconds=1)
    print(f"{name} weights: {run.summary.totals.verdicts.get('missed', 0)} deadlines missed")
