"""One model's file, from Python and from the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open

import dubito as db
from samples import QUICK, line, make_blobs, make_houses

FLAGS = ["--steps", 300, "--chains", 1, "--net", "mlp:16"]


@pytest.mark.parametrize(("kind", "target"), [(db.Regressor, "price"), (db.Classifier, "district")])
def test_python_and_the_command_line_fit_and_predict_alike(kind, target, program, tmp_path):
    train, test = make_houses(200), make_houses(300, seed=1)
    train.to_csv(tmp_path / "train.csv", index=False)
    test.to_csv(tmp_path / "test.csv", index=False)
    program("fit", "train.csv", "--target", target, "-o", "cli.dubito", "--holdout", 0.2, *FLAGS)
    estimator = kind(holdout=0.2, **QUICK).fit(train.drop(columns=target), train[target])
    estimator.save(tmp_path / "python.dubito")

    printed = program("predict", "cli.dubito", "test.csv")
    assert program("predict", "python.dubito", "test.csv") == printed
    for model in (estimator, db.load(tmp_path / "cli.dubito")):
        columns = pd.DataFrame(model.predict_uncertainty(test))
        columns["outside_training"] = columns["outside_training"].astype(int)
        if "set" in columns:
            columns["set"] = columns["set"].map("|".join)
        # The command prints nine digits.
        pd.testing.assert_frame_equal(columns, pd.read_csv(io.StringIO(printed)), rtol=1e-8, atol=0)

    scores = json.loads(program("evaluate", "cli.dubito", "test.csv", "--json"))
    assert dict(estimator.evaluate(test, test[target])) == scores
    assert dict(estimator.summary()) == json.loads(program("info", "python.dubito", "--json"))


def test_arrays_give_the_very_file_that_an_npz_does(program, tmp_path):
    X, y = make_blobs(90)
    np.savez(tmp_path / "blobs.npz", x=X, y=y)
    program("fit", "blobs.npz", "-o", "cli.dubito", "--seed", 7, *FLAGS)
    db.Classifier(random_state=7, **QUICK).fit(X, y).save(tmp_path / "python.dubito")
    assert (tmp_path / "python.dubito").read_bytes() == (tmp_path / "cli.dubito").read_bytes()


def test_safetensors_opens_the_file(tmp_path):
    posterior = db.fit(*line(), "nuts", steps=100, threads=1)
    posterior.save(tmp_path / "m.dubito")
    with safe_open(tmp_path / "m.dubito", "numpy") as file:
        [name] = [name for name in file.keys() if name.endswith("w")]  # noqa: SIM118
        assert np.array_equal(file.get_tensor(name), posterior.sample("w"))
    assert np.array_equal(db.load(tmp_path / "m.dubito").sample("w"), posterior.sample("w"))


def test_a_loaded_model_outlives_its_file(tmp_path):
    path = tmp_path / "m.dubito"
    posterior = db.fit(*line(), "map", steps=100, threads=1)
    posterior.save(path)
    loaded = db.load(path)
    path.write_bytes(bytes(path.stat().st_size))
    assert np.array_equal(loaded.sample("w"), posterior.sample("w"))


def test_says_why_a_file_cannot_be_opened(tmp_path):
    path = tmp_path / "m.dubito"
    with pytest.raises(FileNotFoundError):
        db.load(path)
    db.Classifier(**QUICK).fit(*make_blobs(30)).save(path)
    with pytest.raises(db.InputError, match="not of regression but of classification"):
        db.Regressor.load(path)
    broken = tmp_path / "broken\udcff.dubito"
    broken.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(db.InputError, match="broken"):
        db.load(broken)
