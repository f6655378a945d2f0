"""Learn a baseline and judge a new record, both simulated. Then take the paper's steps one by one."""

import numpy as np

import spanwatch
from spanwatch.examples.building import building_record

sound = [building_record(seed=seed) for seed in range(10)]
today = building_record({4: 0.3}, seed=10)  # or spanwatch.read("today.csv"), or spanwatch.Record(array, rate)

spanwatch.save_baseline(spanwatch.learn_baseline(sound), "building.baseline")
found = spanwatch.assess(spanwatch.load_baseline("building.baseline"), today)
print(found.verdict, found.locations[0].between, f"severity {found.severity:.2f}")

order = spanwatch.select_order(sound[0].samples, max_order=20).order
before, after = (spanwatch.fit_ar(record.samples, order) for record in (sound[0], today))
clusters = spanwatch.fuzzy_cmeans(np.concatenate([before.coefficients, after.coefficients], axis=1))
print("r", spanwatch.membership_ratio(*np.split(clusters.memberships, 2, axis=1)).round(2))
print("l", spanwatch.centroid_distance(clusters.centroids).round(2))
print("dsf", spanwatch.dsf(before.residual_variance.mean(axis=1), after.residual_variance.mean(axis=1)).round(2))
