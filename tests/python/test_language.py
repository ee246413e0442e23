"""Values and distributions, against NumPy and SciPy."""

import operator
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import dubito as db

A = np.arange(1, 25).reshape(2, 3, 4) / 25
INCLUDE = Path(__file__).parents[2] / "include" / "dubito"


def assert_computes(value, expected):
    result = db.compute(value)
    assert result.shape == np.shape(expected)
    np.testing.assert_allclose(result, expected, rtol=1e-6)


def test_has_every_function_of_the_cpp_language():
    spelled_otherwise = {"pow", "dot", "matmul", "slice"}
    for header, module in [("ops", db), ("distributions", db), ("nn", db.nn), ("guide", db.guides)]:
        text = (INCLUDE / f"{header}.h").read_text()
        names = set(re.findall(r"^(?:Value|Distribution|Guide|Tensor) (\w+)\(", text, re.MULTILINE))
        assert len(names) > 5
        assert names - spelled_otherwise - set(dir(module)) == set()


@pytest.mark.parametrize("op", ["add", "sub", "mul", "truediv", "pow"])
@pytest.mark.parametrize("other", [3, np.float32(0.5), [1, 2, 3, 4], A[0, :, :1]], ids=repr)
def test_operators_broadcast_on_either_side(op, other):
    apply = getattr(operator, op)
    assert_computes(apply(db.Value(A), other), apply(A, np.asarray(other)))
    assert_computes(apply(other, db.Value(A)), apply(np.asarray(other), A))


def test_products_and_signs():
    assert_computes(db.Value(A) @ A[0].T, A @ A[0].T)
    assert_computes(A[0] @ db.Value(A[1, 1]), A[0] @ A[1, 1])
    assert_computes(abs(-db.Value(A)), A)


@pytest.mark.parametrize(
    "key",
    [
        1,
        -1,
        np.int64(1),
        np.s_[:, 1],
        np.s_[..., 1:3],
        np.s_[0, -2:, None, 3],
        [1, 0, 1],
        [-1, 0],
        np.array([1]),
    ],
    ids=repr,
)
def test_indexes_as_numpy_does(key):
    assert_computes(db.Value(A)[key], A[key])


@pytest.mark.parametrize(
    ("key", "error"),
    [
        (2, IndexError),
        ([0, 2], IndexError),
        ([0.5], IndexError),
        ((0, 0, 0, 0), IndexError),
        (np.s_[::2], db.InputError),
        ([True, False], TypeError),
        (np.s_[:, [0, 1]], TypeError),
        ("a", TypeError),
    ],
    ids=repr,
)
def test_refuses_an_index_that_it_would_read_otherwise_than_numpy(key, error):
    with pytest.raises(error):
        db.Value(A)[key]


def test_functions_are_their_namesakes():
    numpy = ("abs", "square", "sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh")
    expected = {name: getattr(np, name)(A) for name in (*numpy, "sum", "mean", "max")}
    expected |= {name: getattr(special, name)(A) for name in ("logit", "erf", "digamma")}
    expected |= {
        "lgamma": special.gammaln(A),
        "sigmoid": special.expit(A),
        "softplus": np.logaddexp(0, A),
        "softmax": special.softmax(A, -1),
        "log_softmax": special.log_softmax(A, -1),
        "log_sum_exp": special.logsumexp(A),
        "cumulative_sum": A.cumsum(-1),
        "transpose": A.swapaxes(1, 2),
        "flatten": A.ravel(),
    }
    for name, result in expected.items():
        assert_computes(getattr(db, name)(A), result)
    assert_computes(db.sum(A, axis=1), A.sum(axis=1))
    assert_computes(db.minimum(A, 0.5), np.minimum(A, 0.5))
    assert_computes(db.reshape(A, 24), A.ravel())
    assert_computes(db.stack([db.Value(1), 2]), [1, 2])
    assert_computes(db.concatenate([A, db.Value(A)], axis=0), np.concatenate([A, A]))


def test_a_constant_is_a_copy():
    numbers = np.ones(3)
    value = db.Value(numbers)
    numbers[:] = 2
    db.compute(value)[:] = 3
    assert_computes(value, np.ones(3))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (db.Normal(location=1, scale=2), stats.norm(1, 2)),
        (db.StudentT(degrees_of_freedom=5, location=1, scale=2), stats.t(5, 1, 2)),
        (db.Laplace(location=1, scale=2), stats.laplace(1, 2)),
        (db.HalfNormal(scale=2), stats.halfnorm(scale=2)),
        (db.LogNormal(location=1, scale=0.5), stats.lognorm(0.5, scale=np.e)),
        (db.Exponential(rate=2), stats.expon(scale=0.5)),
        (db.Gamma(concentration=3, rate=2), stats.gamma(3, scale=0.5)),
        (db.InverseGamma(concentration=3, scale=2), stats.invgamma(3, scale=2)),
        (db.Uniform(lower=-1, upper=3), stats.uniform(-1, 4)),
        (db.Beta(alpha=2, beta=3), stats.beta(2, 3)),
        (db.Binomial(trials=5, probability=0.3), stats.binom(5, 0.3)),
        (db.NegativeBinomial(mean=3, concentration=2), stats.nbinom(2, 0.4)),
    ],
    ids=lambda it: repr(it) if isinstance(it, db.Distribution) else "scipy",
)
def test_keywords_name_the_right_parameters(ours, theirs):
    x = ours.sample(5, seed=1)
    assert_computes(ours.log_prob(x), (getattr(theirs, "logpmf", None) or theirs.logpdf)(x))
    assert_computes(ours.mean, theirs.mean())
    assert_computes(ours.variance, theirs.var())


def test_layers_have_the_shapes_of_one_row():
    model = db.Model()
    image = model.input("image", (12, 10, 3))
    features = db.nn.conv(model, "conv", image, 4, kernel=(3, 5), stride=(1, 2), padding=(1, 0))
    assert (features.shape, features.per_row) == ((12, 3, 4), True)
    assert db.max_pool(features, (2, 3)).shape == (6, 1, 4)
    assert db.nn.lstm(model, "lstm", model.input("steps", (5, 2)), 7).shape == (7,)
    assert db.nn.regression_head(model, "y", db.nn.mlp(model, image, [8]), targets=2).shape == (2,)
    assert "conv.weight: normal [3, 5, 3, 4]" in repr(model)


def test_mistakes_are_caught_as_the_model_is_written():
    model = db.Model()
    x = model.input("x", 13)
    with pytest.raises(db.InputError, match=r"\[13\]"):
        x @ np.ones(8)
    with pytest.raises(db.InputError, match='"x"'):
        model.random("x", db.Normal(0, 1))
    with pytest.raises(TypeError, match="no truth"):
        bool(x)
    with pytest.raises(TypeError, match="incompatible"):
        x * (x == "one")
    for bad in ("text", None, 1j):
        with pytest.raises(TypeError):
            x + bad


def test_permute_is_numpys_transpose():
    x = np.arange(24.0).reshape(2, 3, 4)
    np.testing.assert_array_equal(db.compute(db.permute(x, (1, 2, 0))), x.transpose(1, 2, 0))


def test_a_transformer_attends_only_to_the_real_tokens():
    model = db.Model()
    words = db.nn.embedding(model, "words", model.input("ids", 4), entries=9, width=6)
    tokens = db.nn.transformer(model, "block", words, heads=2, length=model.input("length"))
    assert tokens.shape == (4, 6)
    model.random("y", db.Normal(tokens[0, 0], 1))
    data = {"ids": [[1, 2, 3, 4], [1, 2, 8, 7], [1, 5, 3, 4]], "length": [2, 2, 2]}
    posterior = db.fit(model, data | {"y": [0, 0, 1]}, "map", steps=20)
    assert posterior.sample("words.weight").shape == (1, 9, 6)
    first, other_padding, other_token = posterior.predict(data).means()[0]
    assert first == other_padding != other_token


@pytest.mark.parametrize("types", [("f4", "f8"), ("f8", "f4")])
def test_a_censored_value_meets_its_bound_in_either_precision(types):
    random = np.random.default_rng(0)
    ends = random.uniform(0.5, 4, 100)
    y = np.minimum(random.exponential(2, 100), ends)
    model = db.Model()
    rate = model.random("rate", db.HalfFlat())
    model.random("y", db.Censored(db.Exponential(rate), upper=model.input("end")))
    posterior = db.fit(model, {"y": y.astype(types[0]), "end": ends.astype(types[1])}, "map")
    assert posterior.sample("rate")[0] == pytest.approx(np.sum(y < ends) / y.sum(), rel=1e-3)
