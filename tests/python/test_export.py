"""Exported models in ONNX Runtime, against what dubito predicts."""

import io
import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file
from scipy.special import softmax

import dubito as db
from samples import make_houses

STORED = Path(__file__).parents[1] / "stored" / "2"
NETWORKS = Path(__file__).parents[1] / "onnx" / "networks"
QUICK = ("--steps", 200, "--chains", 1, "--quiet")
TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(int64)": np.int64}
INTERVAL = ("lower", "upper")


def table_column(cells, kind):
    if kind == "tensor(string)":
        return cells.to_numpy(object)
    numbers = pd.to_numeric(cells.replace({"yes": "1", "no": "0"}), errors="coerce")
    if numbers.isna().all():
        dates = pd.to_datetime(cells, format="ISO8601")
        numbers = (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return numbers.to_numpy(float)


def feed_for(session, data):
    if data.suffix == ".csv":
        table = pd.read_csv(data, dtype=str, keep_default_na=False)
        return {
            port.name: table_column(table[port.name.removesuffix("_input")], port.type)
            for port in session.get_inputs()
        }
    arrays = np.load(data)
    feed = {}
    for port in session.get_inputs():
        array = arrays[port.name if port.name in arrays else "x"]
        feed[port.name] = np.expand_dims(array, tuple(range(array.ndim, len(port.shape))))
        feed[port.name] = feed[port.name].astype(TYPES[port.type])
    return feed


def outputs_of(session, feed):
    names = [port.name for port in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def open_session(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def assert_same_column(found, expected, name, tolerance=1e-4):
    """Differences of probabilities cancel, so each is measured against its whole column."""
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(
        found, expected, rtol=tolerance, atol=tolerance * max(size / 10, 1e-3), err_msg=name
    )


@pytest.fixture
def compare(program, tmp_path):
    """Checks every column of predict's but those `left_out`, and gives them all."""

    def run(model, data, *flags, names=None, left_out=(), tolerance=1e-4):
        program("export", model, "-o", "m.onnx", *flags, *(["--names", names] if names else []))
        text = io.StringIO(program("predict", model, data, *flags))
        expected = pd.read_csv(text, dtype={"prediction": str, "set": str})
        session = open_session(tmp_path / "m.onnx")
        feed = feed_for(session, tmp_path / data)
        found = outputs_of(session, feed)
        assert {name for name in expected if name not in found} == set(left_out)
        for name, column in expected.drop(columns=list(left_out)).items():
            if name == "set":
                classes = np.array(
                    json.loads(session.get_modelmeta().custom_metadata_map["classes"])
                )
                sets = [set(classes[row == 1]) for row in found[name].reshape(len(column), -1)]
                assert sets == [set(cell.split("|")) for cell in column]
            elif name.startswith("prediction"):
                assert found[name].ravel().tolist() == column.astype(str).tolist()
            else:
                assert_same_column(found[name].ravel(), column.to_numpy(), name, tolerance)

        first = outputs_of(session, {name: array[:1] for name, array in feed.items()})
        for name, value in first.items():
            if value.dtype == float:
                assert_same_column(value[0], found[name][0, ...], name)
        return expected

    return run


JOINT = ("joint_lower_u", "joint_upper_u", "joint_lower_v", "joint_upper_v", "correlation_u_v")
STORED_MODELS = {
    "boosted/stays-targets": JOINT,
    "images-ensemble": (),
    "likelihoods/shares-beta": INTERVAL,
    "likelihoods/shares-gamma": INTERVAL,
    "likelihoods/shares-log-normal": INTERVAL,
    "likelihoods/visits-calibrated": (),
    "likelihoods/visits-mixture": (),
    "likelihoods/visits-negative-binomial": INTERVAL,
    "likelihoods/visits-ordinal": (),
    "likelihoods/visits-poisson": INTERVAL,
    "likelihoods/visits-tweedie": INTERVAL,
    "novelty/bars-classification": (),
    "novelty/bars-regression": (),
    "novelty/visits-shop": (),
    "points-imported": (),
    "sales-calibrated-classes": (),
    "sales-calibrated-targets": (),
    "sales-default": (),
    "sales-dropout": (),
    "sales-laplace": (),
    "sales-vi": (),
    "sequences-gru": (),
    "sequences-lstm": (),
}


@pytest.mark.parametrize("name", STORED_MODELS)
def test_a_stored_model_gives_predicts_columns(compare, name):
    table = STORED / f"{name.split('-')[0]}.csv"
    is_table = table.exists()
    data = table if is_table else table.with_suffix(".npz")
    names = table if is_table else None
    compare(STORED / f"{name}.dubito", data, names=names, left_out=STORED_MODELS[name])


@pytest.mark.parametrize(
    "flags",
    [("--draws", 7, "--seed", 3), ("--deterministic",), ("--level", 0.999), ("--level", 0.1)],
)
@pytest.mark.parametrize("name", ["sales-vi", "sales-dropout"])
def test_it_takes_predicts_flags(compare, name, flags):
    compare(STORED / f"{name}.dubito", STORED / "sales.csv", *flags)


def write_houses(folder, target):
    """The new rows have gaps, other spellings, a new district and numbers far out of range."""
    houses = make_houses(400)
    houses["y"] = target(houses.pop("price"), np.random.default_rng(1))
    houses.to_csv(folder / "train.csv", index=False)
    new = make_houses(60, seed=2)
    new.loc[:4, "district"] = ["south", "", "NA", "East", " WEST"]
    new.loc[5:9, "area"] = [np.nan, -300, 400, 1e4, 165]
    new.loc[10:12, "age"] = [np.nan, 200, -30]
    new.to_csv(folder / "new.csv", index=False)


TARGETS = {
    "symmetric": lambda price, _: price,
    "classes": lambda price, random: np.array(["a", "b", "c", "d"])[
        np.digitize(price + random.normal(0, 30, len(price)), [150, 230, 300])
    ],
    "skewed": lambda price, random: np.exp(price / 60 + random.normal(0, 0.4, len(price))),
    "counts": lambda price, random: random.poisson(np.exp(price / 70 - 2)),
    "capped": lambda price, _: price.clip(150, 300),
    "tenths": lambda price, random: (price / 400 + random.exponential(0.2, len(price))).round(1),
}


@pytest.mark.parametrize("holdout", [(), ("--holdout", 0.25)])
@pytest.mark.parametrize("target", TARGETS)
def test_the_default_fit_of_a_table_exports(program, compare, tmp_path, target, holdout):
    write_houses(tmp_path, TARGETS[target])
    task = "classification" if target == "classes" else "regression"
    program("fit", "train.csv", "--target", "y", "--task", task, "-o", "m", *QUICK, *holdout)
    assert 0 < compare("m", "new.csv")["outside_training"].mean() < 0.5


def test_too_few_held_out_rows_give_an_endless_interval(program, compare, tmp_path):
    write_houses(tmp_path, TARGETS["symmetric"])
    flags = ("--target", "y", "--holdout", 0.1, "--likelihood", "normal")
    program("fit", "train.csv", "-o", "m", *flags, *QUICK)
    assert np.isinf(compare("m", "new.csv", "--level", 0.999)["upper"]).all()


@pytest.mark.parametrize("likelihood", ["student-t", "mixture"])
def test_a_model_in_double_stays_in_double(program, compare, tmp_path, likelihood):
    write_houses(tmp_path, TARGETS["symmetric"])
    flags = ("--target", "y", "--precision", "float64", "--likelihood", likelihood)
    program("fit", "train.csv", "-o", "m", *flags, *QUICK)
    # A tail that is a whole number of draws has no one end, where the draws lie far apart.
    compare("m", "new.csv", "--level", 0.913, tolerance=1e-7)


def test_a_column_may_have_an_outputs_name_and_a_marker_of_gaps(program, compare, tmp_path):
    houses = make_houses(200).rename(columns={"area": "mean"}).fillna(-999)
    houses.to_csv(tmp_path / "h.csv", index=False)
    program("fit", "h.csv", "--target", "price", "--missing", -999, "-o", "m", *QUICK)
    compare("m", "h.csv")
    inputs = [port.name for port in open_session(tmp_path / "m.onnx").get_inputs()]
    assert inputs == ["mean_input", "age", "district"]


def test_trees_see_the_same_hours_however_a_date_was_rounded(program, tmp_path):
    random = np.random.default_rng(0)
    hours, x = random.integers(24 * 300, size=1500), random.normal(size=1500)
    times = pd.Timestamp("2011-01-01") + pd.to_timedelta(hours, unit="h")
    y = 3 * np.isin(hours % 24, [0, 6, 12]) + np.floor(2 * x) % 2 + random.normal(0, 0.1, 1500)
    pd.DataFrame({"time": times, "x": x, "y": y}).to_csv(tmp_path / "t.csv", index=False)
    program("fit", "t.csv", "--target", "y", "--likelihood", "normal", "-o", "m", "--chains", 1)
    with safe_open(tmp_path / "m", "numpy") as file:
        assert '"forest"' in file.metadata()["graph"]
    expected = pd.read_csv(io.StringIO(program("predict", "m", "t.csv", "--draws", 10)))
    program("export", "m", "-o", "m.onnx", "--draws", 10)
    session = open_session(tmp_path / "m.onnx")
    feed = feed_for(session, tmp_path / "t.csv")
    feed["time"] = np.nextafter(feed["time"], 0)
    assert_same_column(outputs_of(session, feed)["mean"], expected["mean"].to_numpy(), "mean")


def test_units_that_numbers_tell_apart_are_found_in_the_names(program, compare, tmp_path):
    random = np.random.default_rng(0)
    people = pd.DataFrame(random.normal(size=(40, 3)).round(3), columns=["height", "weight", "y"])
    visits = people.loc[people.index.repeat(8)].assign(dose=random.normal(size=320))
    visits["y"] = 3 * visits["y"] + visits["dose"] + random.normal(0, 0.3, 320)
    visits.to_csv(tmp_path / "v.csv", index=False)
    program("fit", "v.csv", "--target", "y", "-o", "m", *QUICK)
    assert "unit.effect" in program("info", "m")
    compare("m", "v.csv", names="v.csv")


@pytest.mark.parametrize(
    "flags",
    [
        ("--augment", "mirror"),
        ("--method", "laplace", "--net", "lenet5"),
        ("--method", "dropout", "--net", "lenet5"),
    ],
)
def test_images_export(program, compare, tmp_path, flags):
    random = np.random.default_rng(0)
    y = np.arange(48) % 3
    x = random.integers(100, size=(48, 16, 16, 3)) + 50 * np.eye(3)[y][:, None, None]
    np.savez(tmp_path / "x.npz", x=x.astype(np.uint8), y=y)
    np.savez(tmp_path / "new.npz", x=np.concatenate([x[:4], 255 - x[:4]]).astype(np.uint8))
    program("fit", "x.npz", "-o", "m", "--steps", 30, "--chains", 1, *flags)
    compare("m", "new.npz", "--draws", 6)


def normal(*shape):
    return np.random.default_rng(0).normal(size=(24, *shape)).astype(np.float32)


MASK = np.arange(7) < 2 + np.arange(24)[:, None] % 6
TOKENS = {"input_ids": (1 + np.arange(168).reshape(24, 7) ** 2 % 19) * MASK, "attention_mask": MASK}


@pytest.mark.parametrize(
    ("network", "arrays", "flags"),
    [
        ("mlp_dynamo", {"x": normal(5)}, ()),
        ("activations_dynamo", {"x": normal(5)}, ("--new-head",)),
        ("resnet_unfolded", {"x": normal(18, 14, 3)}, ("--random-layers", "all")),
        ("mobilenet_dynamo", {"x": normal(13, 18, 3)}, ("--new-head",)),
        ("vit_torchscript", {"x": normal(12, 12, 3)}, ("--adapters", 2)),
        ("two_inputs_dynamo", {"signal": normal(2, 6), "facts": normal(5)}, ()),
        ("lstm_torchscript", {"x": normal(5, 4)}, ()),
        ("bert_dynamo", TOKENS, ("--new-head",)),
        ("distilbert_torchscript", TOKENS, ("--random-layers", "all")),
    ],
)
def test_an_imported_network_exports(program, compare, tmp_path, network, arrays, flags):
    np.savez(tmp_path / "x.npz", **arrays, y=np.arange(24) % 3)
    program("fit", "x.npz", "--net", NETWORKS / f"{network}.onnx", "-o", "m", *flags, *QUICK)
    new = {name: np.roll(array, 1, axis=1) for name, array in arrays.items()}
    np.savez(tmp_path / "new.npz", **new)
    compare("m", "new.npz", "--draws", 5)


def test_fewer_tokens_are_padded_and_too_many_are_an_error(program, tmp_path):
    np.savez(tmp_path / "x.npz", **TOKENS, y=np.arange(24) % 3)
    program("fit", "x.npz", "--net", NETWORKS / "bert_dynamo.onnx", "--new-head", "-o", "m", *QUICK)
    program("export", "m", "-o", "m.onnx")
    session = open_session(tmp_path / "m.onnx")

    def probabilities(change):
        feed = {name: change(array[:3].astype(np.int64)) for name, array in TOKENS.items()}
        return outputs_of(session, feed)["probabilities"]

    np.testing.assert_array_equal(probabilities(lambda x: x[:, :4]), probabilities(lambda x: x))
    with pytest.raises(Exception, match="ConstantOfShape"):
        probabilities(lambda x: np.tile(x, 100))


def test_each_pixel_and_each_label_gets_its_columns(program, compare, tmp_path):
    x = normal(8, 12, 3)
    np.savez(tmp_path / "x.npz", x=x, y=(x[..., 0] > 0).astype(int))
    program("fit", "x.npz", "--net", NETWORKS / "unet_torchscript.onnx", "-o", "m", *QUICK)
    np.savez(tmp_path / "new.npz", x=x[:6, ::-1] * np.linspace(0.9, 1.4, 6)[:, None, None, None])
    compare("m", "new.npz", "--draws", 4, left_out=("row", "y", "x"))

    x = normal(5)
    np.savez(tmp_path / "x.npz", x=x, y=(x[:, :3] > 0).astype(int))
    program("fit", "x.npz", "--net", NETWORKS / "mlp_dynamo.onnx", "--new-head", "-o", "m", *QUICK)
    assert "p_y2" in compare("m", "x.npz")


def test_a_hand_written_model_takes_its_own_inputs(program, tmp_path):
    model = db.Model()
    x, group = model.input("x", (2, 3)), model.input("group")
    w = model.random("w", db.Normal(0, 1), shape=(3, 3))
    lower = db.cholesky(w @ db.transpose(w) + np.eye(3))
    solved = db.solve_lower(lower, x) + db.solve_lower_transposed(lower, db.cumulative_sum(x))
    bent = db.sin(x) * db.cos(solved) + db.expm1(x * 1e-6) * 1e6 + db.log1p(db.softplus(solved))
    location = db.sum(db.gather(bent, group) * db.gather(w, group)) + db.max(db.max(x, 0), 0)
    model.random("y", db.Normal(location, db.exp(model.random("s", db.Normal(0, 1)))))
    inputs = {"x": normal(2, 3).astype(float), "group": np.arange(24.0) % 2}
    posterior = db.fit(model, inputs | {"y": normal()}, "vi", steps=20, threads=1)
    posterior.save(tmp_path / "m")
    program("export", "m", "-o", "m.onnx")
    found = outputs_of(open_session(tmp_path / "m.onnx"), inputs)
    expected = posterior.predict(inputs).uncertainty()
    assert len(found) == 6
    for name, column in found.items():
        assert_same_column(column, np.asarray(expected[name]), name)


@pytest.mark.parametrize("flags", [("--random-layers", "all"), ("--adapters", 2), ("--new-head",)])
def test_draws_of_the_weights_give_predicts_draws_in_pytorchs_layout(program, tmp_path, flags):
    x = normal(5)
    np.savez(tmp_path / "x.npz", x=x, y=np.arange(24) % 3)
    fit = ("fit", "x.npz", "--net", NETWORKS / "mlp_dynamo.onnx", "--as-published", "--quiet")
    program(*fit, "-o", "trained", "--method", "map", "--steps", 0, "--random-layers", "all")
    program("export", "trained", "-o", "trained.safetensors")
    trained = load_file(tmp_path / "trained.safetensors")
    program(*fit, "-o", "m", "--method", "vi", "--steps", 100, *flags)
    program("export", "m", "-o", "m.safetensors", "--draws", 4)
    program("predict", "m", "x.npz", "--draws", 4, "--save-draws", "draws.npy")
    draws = load_file(tmp_path / "m.safetensors")
    assert set(draws) <= set(trained)

    def linear(state, name, x):
        return x @ state[f"{name}.weight"].T + state[f"{name}.bias"]

    for k, expected in enumerate(np.load(tmp_path / "draws.npy")):
        state = {name: draws[name][k] if name in draws else own[0] for name, own in trained.items()}
        hidden = np.tanh(linear(state, "3", linear(state, "0", x).clip(0)))
        np.testing.assert_allclose(softmax(linear(state, "6", hidden), 1), expected, atol=1e-5)


def test_the_noise_of_a_regression_stays_out_of_the_state_dict(program, tmp_path):
    np.savez(tmp_path / "x.npz", x=normal(5), y=normal())
    program("fit", "x.npz", "--net", NETWORKS / "mlp_dynamo.onnx", "--new-head", "-o", "m", *QUICK)
    program("export", "m", "-o", "m.safetensors", "--draws", 3)
    with safe_open(tmp_path / "m.safetensors", "numpy") as file:
        assert not [name for name in file.keys() if "target" in name]  # noqa: SIM118
        log_scales = json.loads(file.metadata()["target.log_scale"])
    expected = db.load(tmp_path / "m").posterior_.sample("target.log_scale", draws=3)
    np.testing.assert_allclose(log_scales, expected, rtol=1e-6)
