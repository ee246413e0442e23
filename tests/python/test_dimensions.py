"""Named dimensions, from the model to its file, its summary and ArviZ."""

import numpy as np
import pandas as pd
import pytest

import dubito as db

SCHOOLS = ["Choate", "Deerfield", "Zürich"]
MEANS = np.array([[0.0, 10], [20, 30], [40, 50]])


def test_labels_reach_the_summary_and_arviz_through_a_file(tmp_path):
    model = db.Model()
    theta = model.random(
        "theta", db.Normal(MEANS, 0.1), dims={"school": None, "year": [1999, 2004]}
    )
    model.random("school", db.Normal(0, 1), dims={"school": SCHOOLS})
    total = model.deterministic("total", db.sum(theta, -1), dims="school")
    model.random("y", db.Normal(total + model.input("x"), 5), dims="school")
    data = {"x": np.zeros(4), "y": np.tile(MEANS.sum(1), (4, 1))}
    db.fit(model, data, steps=300).save(tmp_path / "schools.dubito")
    posterior = db.Posterior.load(tmp_path / "schools.dubito")

    assert posterior.dims["theta"] == ["school", "year"]
    assert posterior.coords == {"school": SCHOOLS, "year": ["1999", "2004"]}
    summary = posterior.summary()
    assert summary["theta[Deerfield,2004]"]["mean"] == pytest.approx(30, abs=0.05)
    assert summary["total[Zürich]"]["mean"] == pytest.approx(90, abs=0.05)
    assert list(posterior.evaluate(data)["targets"]) == [f"y[{it}]" for it in SCHOOLS]

    trace = posterior.to_arviz(data)
    chosen = trace.posterior["theta"].sel(school="Zürich", year=1999)
    assert float(chosen.mean()) == pytest.approx(40, abs=0.05)
    assert trace.posterior["school_"].dims == ("chain", "draw", "school")
    assert trace.observed_data["y"].sel(school="Deerfield").values.tolist() == [50] * 4
    assert trace.posterior_predictive["y"].dims == ("chain", "draw", "y_dim_0", "school")
    assert trace.log_likelihood["y"].dims == ("chain", "draw", "y_dim_0")


def test_labels_give_a_site_its_shape():
    model = db.Model()
    assert model.random("a", db.Normal(0, 1), dims={"school": np.array(SCHOOLS)}).shape == (3,)
    assert model.random_per_row("b", db.Normal(0, 1), dims="school").shape == (3,)
    db.nn.dense(model, "layer", model.input("x", 2), 3)
    model.name_dimensions("layer.weight", ("input", "school"))
    with pytest.raises(db.InputError, match=r'no site or deterministic "layer\.weights"'):
        model.name_dimensions("layer.weights", "school")


@pytest.mark.parametrize(
    ("shape", "dims", "message"),
    [
        (2, "school", 'has length 2, but 3 in "a"'),
        ((3, 2), "school", "was given 1 dimension"),
        ((3, 3), ("school", "school"), "names two axes"),
        (3, {"school": SCHOOLS[::-1]}, 'has other labels in "a"'),
        (3, {"kind": ["a", "b"]}, "has 2 labels, but the axis has length 3"),
        (2, {"kind": ["a", "a"]}, 'has the label "a" twice'),
        (2, {"kind": "ab"}, "must be a sequence or None"),
        (2, "draw", "ArviZ cannot take that name"),
    ],
)
def test_bad_dimensions_are_refused_and_declare_nothing(shape, dims, message):
    model = db.Model()
    model.random("a", db.Normal(0, 1), dims={"school": SCHOOLS})
    with pytest.raises(db.InputError, match=message):
        model.random("b", db.Normal(0, 1), shape, dims=dims)
    model.random("b", db.Normal(0, 1))


def test_a_frame_is_matched_to_the_labels():
    model = db.Model()
    mu = model.random("mu", db.Flat(), dims={"school": SCHOOLS})
    model.random_per_row("rows", db.Normal(mu, 1), dims="school")
    model.random("whole", db.Normal(mu, 1), dims="school")
    shuffled = pd.Series({"Zürich": 3.0, "Choate": 1.0, "Deerfield": 2.0})
    data = {"rows": pd.DataFrame([shuffled] * 2), "whole": shuffled}
    posterior = db.fit(model, data, "map")
    assert posterior.sample("mu")[0] == pytest.approx([1, 2, 3], abs=0.01)
    assert posterior.evaluate({"rows": data["rows"]}, "rmse") < 0.01
