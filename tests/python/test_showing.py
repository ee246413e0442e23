"""Notebooks, Matplotlib and ArviZ."""

from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats

import dubito as db
from samples import QUICK, line, make_blobs

HOSTILE = '"><script>$_$</script>'

pytestmark = pytest.mark.filterwarnings(r"ignore:\s*ArviZ is undergoing")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def test_a_users_text_stays_text(houses):
    X, y = houses
    X, y = X.rename(columns={"area": HOSTILE}), np.where(y > 200, HOSTILE, "cheap")
    estimator = db.Classifier(**QUICK | {"net": "gated:8"})
    model = db.Model()
    model.random(HOSTILE, db.Normal(0, 1))
    posterior = db.fit(model, method="nuts", steps=50)
    for shown in (estimator.fit(X, y).summary(), posterior, posterior.summary()):
        page = Page(shown._repr_html_())
        assert "script" not in page.tags
        assert HOSTILE in page.text
    with pytest.warns(db.DataWarning, match="fitted on 50 of these 50 rows"):
        assert "accuracy" in Page(estimator.evaluate(X[:50], y[:50])._repr_html_()).text

    frame = Page(db.compare(estimator, X, y, methods="map", folds=2)._repr_html_())
    assert list(frame.tags) == ["iframe"]
    assert frame.tags["iframe"]["sandbox"] == ""
    assert "svg" in Page(frame.tags["iframe"]["srcdoc"]).tags
    db.plots.trace(posterior).canvas.draw()


def test_plots_of_scores_hold_their_numbers():
    estimator = db.Classifier(**QUICK).fit(*make_blobs(90))
    scores = estimator.evaluate(*make_blobs(90, seed=1), shift="noise")
    ax = db.plots.calibration(scores, label=HOSTILE)
    ax.figure.canvas.draw()
    assert list(ax.lines[0].get_ydata()) == [each["accuracy"] for each in scores["reliability"]]
    assert db.plots.shift(scores, "accuracy").lines[0].get_ydata()[0] == scores["accuracy"]
    assert db.plots.risk(scores).lines[0].get_ydata()[-1] == pytest.approx(1 - scores["accuracy"])
    with pytest.raises(db.InputError, match="shift='rotation'"):
        db.plots.shift(scores, kind="rotation")


def test_plots_of_predictions_hold_their_numbers():
    prediction = {
        "mean": np.array([1.0, 2]),
        "lower": np.array([0.0, 1]),
        "upper": np.array([2.0, 3]),
    }
    assert db.plots.band([[5], [4]], prediction).lines[0].get_xydata().tolist() == [[4, 2], [5, 1]]
    within, outside, _ = db.plots.predicted([1.5, 9], prediction).lines
    assert (within.get_xydata().tolist(), outside.get_xydata().tolist()) == ([[1.5, 1]], [[9, 2]])
    with pytest.raises(db.InputError, match="one number for each row"):
        db.plots.band([1, 2, 3], prediction)


def test_arviz_sees_the_chains_that_dubito_does():
    import arviz

    model, data = line()
    posterior = db.fit(model, data, "nuts", steps=400, chains=3)
    converted = posterior.to_arviz(data)
    assert converted.posterior["w"].shape == (3, 200, 2)
    ours = posterior.summary()["w[1]"]
    assert float(arviz.rhat(converted)["w"][1]) == pytest.approx(ours["r_hat"], abs=1e-3)
    w = converted.posterior["w"].values[2, 5]
    expected = stats.norm(data["x"] @ w, 0.5).logpdf(data["y"])
    np.testing.assert_allclose(converted.log_likelihood["y"][2, 5], expected, atol=1e-4)
    assert converted.posterior_predictive["y"].shape == (3, 200, 60)
    assert len(db.plots.trace(posterior).axes[1].lines) == 3
    check = posterior.check(data, np.max)
    assert db.plots.check(check).lines[0].get_xdata()[0] == data["y"].max()


@pytest.mark.parametrize(("method", "draws"), [("vi", 1000), ("ensemble", 12)])
def test_a_guide_or_an_ensemble_is_one_chain(method, draws):
    assert db.fit(*line(), method, steps=20).to_arviz().posterior["w"].shape == (1, draws, 2)


def test_a_site_with_no_rows_has_a_point_for_each_element():
    model = db.Model()
    model.random("y", db.Normal(model.random("mu", db.Normal(0, 1)), [1, 2, 3]))
    data = {"y": [1, 0, -1]}
    converted = db.fit(model, data, "nuts", steps=40, chains=2).to_arviz(data)
    expected = stats.norm(converted.posterior["mu"].values[..., None], [1, 2, 3]).logpdf(data["y"])
    np.testing.assert_allclose(converted.log_likelihood["y"], expected, atol=1e-5)
