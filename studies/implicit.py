#!/usr/bin/env python3
"""The two methods that need no likelihood, on problems whose answers are known.

    studies/implicit.py docs/figures/gan.png

It needs the Python package and Matplotlib. It prints two Markdown tables: both games on a ring of
Gaussians, and likelihood-free inference beside NUTS. The picture is of the first seed's ring.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import dubito as db

Array = NDArray[np.float64]
Problem = tuple[db.Model, dict[str, Array], list[str]]

ANGLES = np.arange(8) * np.pi / 4
CENTRES = 2 * np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)
SPREAD = 0.1


def ring(seed: int) -> Array:
    noise = np.random.default_rng(seed).normal(size=(2000, 2))
    return np.asarray(CENTRES[np.arange(2000) % 8] + SPREAD * noise)


def generated(game: str, seed: int) -> tuple[Array, bool]:
    """The rows that examples/gan.cc's model simulates at the defaults, and whether it warned."""
    model, data = db.Model(), {"x": ring(seed)}
    hidden = db.nn.mlp(model, model.random_per_row("noise", db.Normal(0, 1), 8), [64, 64])
    model.random("x", db.Implicit(db.nn.dense(model, "output", hidden, 2)))
    posterior = db.fit(model, data, "adversarial", game=game, seed=seed, threads=1)
    rows = db.posterior_predictive(model, posterior, data, draws=1)["x"][0]
    return rows, bool(posterior.warnings)


def compare_games(seeds: int, picture: Path) -> None:
    print("| Game | Seeds with all eight | Least mode | Near a mode | Spread | Warned |")
    print("|---|---|---|---|---|---|")
    panels = {"data": ring(0)}
    for game in ("plain", "wasserstein"):
        fits = [generated(game, seed) for seed in range(seeds)]
        panels[f"{game} game"] = fits[0][0]
        rows = np.stack([made for made, _ in fits])
        distances = np.linalg.norm(rows[:, :, None] - CENTRES, axis=-1)
        near = distances < 3 * SPREAD
        shares = near.mean(axis=1)
        spread = np.sqrt(np.mean(distances[near] ** 2) / 2) / SPREAD
        print(
            f"| {game} | {np.sum(shares.min(axis=1) > 1 / 16)} of {seeds} | {shares.min():.1%} "
            f"| {shares.sum(axis=1).mean():.0%} | {spread:.2f} | {sum(w for _, w in fits)} |"
        )
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for i, (title, points) in enumerate(panels.items()):
        axes = figure.add_subplot(1, 3, i + 1, title=title, aspect=1)
        axes.scatter(points[:, 0], points[:, 1], s=3, alpha=0.5, lw=0, color=f"C{min(i, 1)}")
        axes.set(xlim=(-2.7, 2.7), ylim=(-2.7, 2.7), xticks=(-2, 0, 2), yticks=(-2, 0, 2))
    figure.savefig(picture, dpi=100)


def normal_mean(random: np.random.Generator, rows: int) -> Problem:
    model = db.Model()
    model.random("x", db.Normal(model.random("mean", db.Normal(0, 10)), 0.5))
    return model, {"x": random.normal(3, 0.5, rows)}, ["mean"]


def poisson_rate(random: np.random.Generator, rows: int) -> Problem:
    model = db.Model()
    model.random("x", db.Poisson(model.random("rate", db.Gamma(2, 0.5))))
    return model, {"x": random.poisson(6, rows).astype(float)}, ["rate"]


def regression(random: np.random.Generator, rows: int) -> Problem:
    model = db.Model()
    mean = model.input("x", 2) @ model.random("w", db.Normal(0, 3), 2)
    mean = mean + model.random("b", db.Normal(0, 3))
    model.random("y", db.Normal(mean, model.random("scale", db.LogNormal(0, 1))))
    x = random.normal((2, 0), 1, (rows, 2))
    return model, {"x": x, "y": random.normal(x @ (1, -2) + 0.5, 0.3)}, ["w", "b", "scale"]


def elements(posterior: db.Posterior, sites: list[str], draws: int | None = None) -> Array:
    return np.column_stack([posterior.sample(site, draws=draws) for site in sites])


def compare_with_nuts(seeds: int) -> None:
    print("| Model | Rows | Worst mean, in deviations | Deviation, over the exact one | Warned |")
    print("|---|---|---|---|---|")
    problems = [(normal_mean, 50), (normal_mean, 5000), (poisson_rate, 30), (regression, 100)]
    for problem, rows in problems:
        errors, ratios, warned = [], [], 0
        for seed in range(seeds):
            model, data, sites = problem(np.random.default_rng(seed), rows)
            exact = elements(db.fit(model, data, "nuts", threads=1), sites)
            posterior = db.fit(model, data, "likelihood-free", seed=seed, threads=1)
            draws = elements(posterior, sites, 20_000)
            errors.append(np.abs(draws.mean(axis=0) - exact.mean(axis=0)) / exact.std(axis=0))
            ratios.append(draws.std(axis=0) / exact.std(axis=0))
            warned += bool(posterior.warnings)
        print(
            f"| {problem.__name__.replace('_', ' ')} | {rows:,} | {np.max(errors):.2f} "
            f"| {np.min(ratios):.2f} to {np.max(ratios):.2f} | {warned} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--seeds", type=int, default=10, help="half as many for the second table")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", db.HealthWarning)  # The tables count them.
    compare_games(arguments.seeds, arguments.picture)
    print()
    compare_with_nuts(max(arguments.seeds // 2, 1))


if __name__ == "__main__":
    main()
