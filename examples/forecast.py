"""A state-space forecast: a drifting trend and a yearly cycle, seen through noise.

A Kalman filter sums the hidden states out in a scan, and NUTS infers the three scales of noise.
The filter then runs on with nothing to observe, which is the forecast.

    python examples/forecast.py [forecast.svg]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import dubito as db

PAST, AHEAD = 96, 36

# The state is the level, its slope, and a point that goes round a circle in twelve months.
cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
MOVE = np.array([[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, cos, sin], [0, 0, -sin, cos]])
READ = np.array([1.0, 0, 1, 0])
SLOPE, CYCLE = np.array([0.0, 1, 0, 0]), np.array([0.0, 0, 1, 1])

random = np.random.default_rng(0)
hidden, series = np.array([20, 0.1, 4, 0]), np.empty(PAST + AHEAD)
for month in range(PAST + AHEAD):
    series[month] = READ @ hidden + random.normal(0, 1)
    hidden = MOVE @ hidden + random.normal(0, 0.03 * SLOPE + 0.1 * CYCLE)

model = db.Model()
noise = model.random("noise", db.HalfNormal(3))
drift = model.random("drift", db.HalfNormal(0.1))
wobble = model.random("wobble", db.HalfNormal(0.5))
disturbance = db.identity_matrix(4) * (drift * SLOPE + wobble * CYCLE) ** 2

Pair = tuple[db.Value, db.Value]


def kalman(state: Pair, entry: Pair) -> tuple[Pair, Pair]:
    """Forecast a month, learn from it if it was seen, and move on to the next."""
    (mean, covariance), (y, seen) = state, entry
    link = covariance @ READ
    forecast, variance = mean @ READ, link @ READ + noise**2
    gain = seen * link / variance
    mean, covariance = mean + gain * (y - forecast), covariance - gain[:, None] * link
    return (MOVE @ mean, MOVE @ covariance @ MOVE.T + disturbance), (forecast, db.sqrt(variance))


vague = (np.array([20.0, 0, 0, 0]), np.diag([100.0, 1, 25, 25]))
state, (means, sds) = db.scan(kalman, vague, (series[:PAST], np.ones(PAST)))
model.random("y", db.Normal(means, sds))
_, (means, sds) = db.scan(kalman, state, (np.zeros(AHEAD), np.zeros(AHEAD)))
model.deterministic("mean", means)
model.deterministic("sd", sds)

posterior = db.fit(model, {"y": series[:PAST]})
for name in ("noise", "drift", "wobble"):
    print(f"{name}: {posterior.sample(name).mean():.3f} +- {posterior.sample(name).std():.3f}")
future = random.normal(posterior.sample("mean"), posterior.sample("sd"))
low, lower, upper, high = np.quantile(future, [0.05, 0.25, 0.75, 0.95], axis=0)
inside = np.sum((low < series[PAST:]) & (series[PAST:] < high))
print(f"The 90% band holds {inside} of the {AHEAD} months that came.")

months = np.arange(PAST + AHEAD)
figure, axes = plt.subplots(figsize=(8, 3.2), layout="constrained")
axes.fill_between(months[PAST:], low, high, color="C0", alpha=0.2, linewidth=0, label="90%")
axes.fill_between(months[PAST:], lower, upper, color="C0", alpha=0.4, linewidth=0, label="50%")
axes.plot(months[PAST:], posterior.sample("mean").mean(axis=0), color="C0", label="forecast")
axes.plot(months[:PAST], series[:PAST], ".-", color="0.2", linewidth=0.6, label="seen")
axes.plot(months[PAST:], series[PAST:], ".", color="C3", label="what came")
axes.set(xlabel="month", ylabel="value")
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False, ncols=5, loc="upper left")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "forecast.svg")
