"""Build a girder in Python, simulate two tests of it, and estimate the loss between them."""

import spanwatch
from spanwatch.examples.static import simulate_test

girder = spanwatch.Structure.from_dict(
    {
        "materials": {"concrete": {"E": 34e9}},
        "sections": {"box": {"A": 3.2, "I": 0.9}},
        "nodes": {f"n{i}": [10 * i, 0] for i in range(7)},
        "members": {
            f"m{i}": {"nodes": [f"n{i}", f"n{i + 1}"], "material": "concrete", "section": "box"} for i in range(6)
        },
        "groups": {f"span{span + 1}": [f"m{2 * span}", f"m{2 * span + 1}"] for span in range(3)},
        "supports": {"n0": ["ux", "uy"], "n2": ["uy"], "n4": ["uy"], "n6": ["uy"]},
        "cases": {f"truck{i}": [{"node": f"n{i}", "fy": -400e3}] for i in (1, 3, 5)},
        "gauges": {f"sag{i}": {"node": f"n{i}", "measures": "uy"} for i in (1, 3, 5)},
    }
)
as_built = {"m0": 0.12, "m3": -0.08, "m4": 0.15}  # The real girder differs from its model.
when_new = simulate_test(girder, {}, model_error=as_built, seed=1)  # or spanwatch.read_readings(path)["test"]
today = simulate_test(girder, {"span2": 0.2}, model_error=as_built, seed=2)

found = spanwatch.Estimator.train(girder).calibrated([when_new]).estimate(today)
print(found.reason, found.members["span2"])
