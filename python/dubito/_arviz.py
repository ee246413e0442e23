"""A posterior as the groups of ArviZ's container."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from dubito._arrays import Array
from dubito.errors import InputError

if TYPE_CHECKING:
    from dubito._posterior import Posterior

Groups: TypeAlias = dict[str, dict[str, Array]]


def to_arviz(
    posterior: "Posterior", data: dict[str, Array] | None, draws: int | None, seed: int
) -> Any:
    import arviz

    groups = {"posterior": _latents(posterior, data, draws, seed)}
    if data is not None and posterior._core.outcome() is not None:
        groups |= _data_groups(posterior, data, draws, seed)
    ranks = {site: it.ndim - 2 for site, it in groups["posterior"].items()}
    ranks |= {site: it.ndim for site, it in groups.get("observed_data", {}).items()}
    named = {site: own for site, own in posterior.dims.items() if site in ranks}
    names = _variable_names(ranks, {name for own in named.values() for name in own})
    groups = {key: {names[s]: it for s, it in group.items()} for key, group in groups.items()}
    if stats := _sample_stats(posterior):
        groups["sample_stats"] = stats
    # The rows have no name of their own.
    dims = {names[s]: [f"{names[s]}_dim_0"][: ranks[s] - len(it)] + it for s, it in named.items()}
    coords = {name: _coordinates(labels) for name, labels in posterior.coords.items()}
    for site, observed in list(groups.get("observed_data", {}).items()):
        axes = dims.get(site) or [f"{site}_dim_{axis}" for axis in range(observed.ndim)]
        if axes[:1] == [f"{site}_dim_0"] and np.isnan(observed).any():
            dims[site], coords[axes[0]] = axes, _keep_known_rows(groups, site)
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, dims=dims, coords=coords)
    return arviz.from_dict(groups, dims=dims, coords=coords)


def _keep_known_rows(groups: Groups, site: str) -> list[int]:
    """Their numbers. A missing row would count in `arviz.loo`, with an infinite Pareto shape."""
    observed = groups["observed_data"][site]
    known = np.flatnonzero(~np.isnan(observed).reshape(len(observed), -1).all(axis=1))
    groups["observed_data"][site] = observed[known]
    groups["posterior_predictive"][site] = groups["posterior_predictive"][site][:, :, known]
    if groups["log_likelihood"][site].shape[2:3] == observed.shape[:1]:
        groups["log_likelihood"][site] = groups["log_likelihood"][site][:, :, known]
    return [int(row) for row in known]


def _coordinates(labels: list[str]) -> list[str] | list[int]:
    """Labels are stored as text, but years should be chosen as numbers."""
    are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels)
    return [int(label) for label in labels] if are_whole else labels


def _variable_names(sites: Iterable[str], dimensions: set[str]) -> dict[str, str]:
    """xarray reads a slash as a path, and drops a variable that has the name of a dimension."""
    plain = {site: site.replace("/", "_") for site in sorted(sites)}
    axes = {f"{name}_dim_{axis}" for name in plain.values() for axis in range(16)}
    taken = {"chain", "draw", "sample"} | axes | dimensions
    names = {site: site for site, name in plain.items() if site == name and name not in taken}
    for site, name in plain.items():
        if site not in names:
            while name in taken or name in names.values():
                name += "_"
            names[site] = name
    return names


def _latents(
    posterior: "Posterior", data: dict[str, Array] | None, draws: int | None, seed: int
) -> dict[str, Array]:
    core = posterior._core
    latents = {s: posterior.sample(s, draws=draws, seed=seed) for s in core.global_sites()}
    for site in core.row_sites():
        # A table knows only the fitted rows, and an amortised guide only those that it is given.
        for rows in (None, data):
            with suppress(InputError):
                latents[site] = posterior.sample(site, rows, draws=draws, seed=seed)
                break
    return {site: posterior._by_chain(values) for site, values in latents.items()}


def _sample_stats(posterior: "Posterior") -> dict[str, Array]:
    if not posterior._core.sampled_draws():  # A guide's draws follow no trajectories.
        return {}
    stats: dict[str, Any] = posterior._core.sample_stats()
    return {
        name: posterior._by_chain(np.asarray(values, bool if name == "diverging" else float))
        for name, values in stats.items()
    }


def _data_groups(
    posterior: "Posterior", data: dict[str, Array], draws: int | None, seed: int
) -> Groups:
    groups: Groups = {"observed_data": {}, "posterior_predictive": {}, "log_likelihood": {}}
    predictors = [posterior, *map(type(posterior), posterior._core.for_other_outcomes())]
    for number, predictor in enumerate(predictors):
        outcome = predictor._core.outcome()
        if outcome is None or outcome[0] not in data:
            continue
        site, shape = outcome
        observed, own_seed = data[site], (seed + number) % 2**64
        if list(observed.shape) == shape:  # It has no rows, so each element is a point.
            predictive = predictor.predict(draws=draws, seed=seed)
            replicated = predictive.sample(seed=own_seed)[:, 0]
            log_likelihood = predictive._core.element_log_probs(observed)[0]
        else:
            # A prediction that needs no input counts the rows of what it is given.
            rows = {k: it for k, it in data.items() if it.shape[:1] == observed.shape[:1]}
            predictive = predictor.predict(rows, draws=draws, seed=seed)
            replicated = predictive.sample(seed=own_seed)
            log_likelihood = predictive.log_prob(observed)
        groups["observed_data"][site] = observed
        groups["posterior_predictive"][site] = posterior._by_chain(replicated)
        groups["log_likelihood"][site] = posterior._by_chain(log_likelihood)
    if not groups["observed_data"]:
        raise InputError("the data must hold the site that the posterior predicts.")
    return groups
