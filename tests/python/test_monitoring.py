"""Novelty, monitor and suggest."""

import numpy as np
import pandas as pd
import pytest

import dubito as db


def frame(rows, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3)), columns=list("abc"))


@pytest.fixture(scope="module")
def model():
    x = frame(500, 0)
    return db.Classifier(steps=1200, keep=10, threads=1).fit(x, x["a"] + x["b"] > 0)


def test_novelty_tells_far_rows(model):
    near = model.predict_uncertainty(frame(300, 1))["novelty"]
    assert near.mean() == pytest.approx(0.5, abs=0.08)
    with pytest.warns(db.DataWarning):
        assert model.predict_uncertainty(frame(5, 1) + 9)["novelty"].min() > 0.99


def test_monitor_names_a_moved_column(model, tmp_path):
    new = frame(300, 2)
    found = model.monitor(new.assign(c=new["c"] + 1))
    assert found["drifted_columns"] == ["c"]
    assert found["expected_accuracy_lower"] < found["expected_accuracy"]
    found.save_report(tmp_path / "page.html")
    assert "The rows have drifted" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_suggest_gives_positions_near_the_boundary(model):
    pool = frame(400, 3).clip(-2, 2)
    chosen = pool.iloc[model.suggest(pool, rows=6)]
    assert chosen.index.nunique() == 6
    assert (chosen["a"] + chosen["b"]).abs().max() < 0.3


def test_as_published_has_no_novelty():
    x = frame(50, 0)
    plain = db.Regressor(steps=100, as_published=True, threads=1).fit(x, x["a"])
    assert "novelty" not in plain.predict_uncertainty(x)
    with pytest.raises(db.InputError, match="as_published"):
        plain.monitor(x)


def test_augment_is_recorded():
    x = np.random.default_rng(0).integers(0, 255, (20, 6, 6), dtype=np.uint8)
    fitted = db.Classifier(steps=20, augment="flip,mirror", threads=1).fit(x, np.arange(20) % 2)
    assert fitted.summary()["options"]["augment"] == "mirror,flip"
