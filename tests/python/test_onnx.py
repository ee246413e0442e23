"""Imported networks, against what ONNX Runtime answered for tests/onnx/export_networks.py."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

import dubito as db
from samples import make_tokens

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


BERT = {"net": NETWORKS / "bert_dynamo.onnx", "threads": 1}
MASK = np.arange(7) < np.array([[7], [4], [2]])
TOKENS = {"input_ids": (1 + np.arange(21) ** 2 % 19).reshape(3, 7) * MASK, "attention_mask": MASK}


def test_named_inputs_give_pytorchs_answers_at_any_length(tmp_path):
    expected = softmax(np.loadtxt(NETWORKS / "bert.txt"), axis=1)
    db.Classifier("map", steps=0, **BERT).fit(TOKENS, [0, 1, 2]).save(tmp_path / "bert.dubito")
    loaded = db.load(tmp_path / "bert.dubito")
    np.testing.assert_allclose(loaded.predict_proba(TOKENS), expected, atol=1e-4)
    shorter = {name: array[1:, :4] for name, array in reversed(TOKENS.items())}
    np.testing.assert_allclose(loaded.predict_proba(shorter), expected[1:], atol=1e-4)
    with pytest.raises(db.InputError, match='no array "attention_mask"'):
        loaded.predict({"input_ids": TOKENS["input_ids"]})
    with pytest.raises(db.InputError, match="must all have the same rows"):
        loaded.predict(TOKENS | {"attention_mask": MASK[:2]})
    with pytest.raises(db.InputError, match="the model has no tokenizer"):
        loaded.predict(["a text"])


def test_parameters_choose_what_is_random():
    X, y = make_tokens(24), np.arange(24) % 3

    def sites(**parameters):
        classifier = db.Classifier("map", steps=5, **BERT, **parameters)
        return set(classifier.fit(X, y).posterior_._core.global_sites())

    last = sites(random_layers="last")
    assert len(last) == 2
    assert sites(net_options={"random_layers": 1}) == last
    assert len(sites(random_layers=2) - last) == 2
    assert sites(adapters=2) > last
    with pytest.raises(db.InputError, match='`random_layers` is "0"'):
        sites(random_layers=0)
    with pytest.raises(db.InputError, match="absent"):
        sites(net_output="absent")


def test_a_new_head_takes_other_classes_and_weights():
    X = make_tokens(40)
    y = np.array(["a", "b", "c", "d"])[np.arange(40) % 4]
    classifier = db.Classifier("laplace", steps=50, new_head=True, **BERT)
    assert classifier.fit(X, y, sample_weight=np.arange(1, 41)).predict_proba(X).shape == (40, 4)
    with pytest.raises(db.InputError, match="`new_head`"):
        classifier.set_params(new_head=False).fit(X, y)


def test_named_inputs_are_part_of_a_hand_written_model():
    model = db.Model()
    inputs = {name: model.input(name, 7) for name in TOKENS}
    model.random("y", db.Categorical(db.nn.from_onnx(model, BERT["net"], inputs, last_layers=2)))
    posterior = db.fit(model, TOKENS | {"y": [0, 1, 2]}, "map", steps=0)
    assert len(posterior._core.global_sites()) == 4
    logits = posterior.predict(TOKENS).parameters["logits"][0]
    np.testing.assert_allclose(logits, np.loadtxt(NETWORKS / "bert.txt"), atol=1e-4)


def test_an_estimator_and_its_posterior_export_the_draws_asked_for(tmp_path):
    options = {"net": NETWORKS / "mlp_dynamo.onnx", "as_published": True, "threads": 1}
    estimator = db.Classifier(steps=40, chains=1, keep=6, draws=3, **options).fit(INPUTS, [0, 1, 2])
    estimator.export(tmp_path / "estimator.safetensors")
    estimator.posterior_.export(tmp_path / "three.safetensors", draws=3)
    estimator.posterior_.export(tmp_path / "all.safetensors")
    own, three, every = (
        (tmp_path / f"{name}.safetensors").read_bytes() for name in ("estimator", "three", "all")
    )
    assert own == three
    assert len(every) > len(own)
    with pytest.raises(db.InputError, match="must end in"):
        estimator.export(tmp_path / "model.txt")
