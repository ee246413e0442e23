"""Imported networks, against what ONNX Runtime answered for tests/onnx/export_networks.py."""

from pathlib import Path

import numpy as np
import pytest

import dubito as db

NETWORKS = Path(__file__).parents[1] / "onnx" / "networks"
ANSWERS = np.loadtxt(NETWORKS / "mlp.txt")
INPUTS = (np.arange(15) ** 2 % 251 / 62.5 - 2).reshape(3, 5)

# The labels here are made up, so the fit says that the network does badly on them.
pytestmark = pytest.mark.filterwarnings("ignore:the imported network")


def imported(X, y, **net_options):
    options = {"net": NETWORKS / "mlp_dynamo.onnx", "net_options": net_options}
    return db.Classifier("map", steps=0, threads=1, **options).fit(X, y)


def test_an_untrained_import_answers_as_onnx_runtime_does():
    estimator = imported(INPUTS, [0, 2, 2])
    assert estimator.classes_.tolist() == [0, 1, 2]
    np.testing.assert_allclose(estimator.predict_proba(INPUTS), ANSWERS, atol=1e-4)


def test_options_say_how_to_read_the_inputs_and_the_outputs():
    X = 10 * INPUTS + 3
    estimator = imported(
        X,
        ["fox", "hen", "hen"],
        classes=["hen", "badger", "fox"],
        input_mean=3,
        input_std=np.full(5, 10),
    )
    assert estimator.classes_.tolist() == ["badger", "fox", "hen"]
    np.testing.assert_allclose(estimator.predict_proba(X), ANSWERS[:, [1, 2, 0]], atol=1e-4)
    with pytest.raises(db.InputError, match=r"net_options has \['mean'\]"):
        imported(X, [0, 1, 2], mean=3)


def test_a_network_is_part_of_a_hand_written_model():
    model = db.Model()
    x = model.input("x", 5)
    model.random("y", db.Categorical(db.nn.from_onnx(model, NETWORKS / "mlp_dynamo.onnx", x)))
    posterior = db.fit(model, {"x": INPUTS, "y": [0, 1, 2]}, "map", steps=0)
    columns = posterior.predict({"x": INPUTS}).uncertainty()
    np.testing.assert_allclose(columns["p_1"], ANSWERS[:, 1], atol=1e-4)
