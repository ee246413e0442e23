import numpy as np
import pandas as pd

import dubito as db

QUICK = {"steps": 300, "chains": 1, "net": "mlp:16", "threads": 1}


def make_houses(rows, seed=0):
    """The price is 2 * area - age + 0, 60 or 120 by district, with noise of sd 5."""
    random = np.random.default_rng(seed)
    area = random.uniform(40, 160, rows).round(1)
    age = random.uniform(0, 50, rows).round(1)
    place = random.integers(3, size=rows)
    price = 2 * area - age + 60 * place + random.normal(0, 5, rows)
    age[random.uniform(size=rows) < 0.05] = np.nan
    district = np.array(["east", "north", "west"])[place]
    return pd.DataFrame({"area": area, "age": age, "district": district, "price": price.round(2)})


def make_blobs(rows, seed=0):
    """Three classes, far apart in the first of two features."""
    random = np.random.default_rng(seed)
    y = np.arange(rows) % 3
    return np.column_stack([6.0 * y, np.zeros(rows)]) + random.normal(size=(rows, 2)), y


def normal_mean():
    """A model and its data. The posterior of mu is Normal(1, 1/3)."""
    model = db.Model()
    model.random("y", db.Normal(model.random("mu", db.Normal(0, 1)), 1))
    return model, {"y": np.linspace(0.125, 2.125, 8)}


def line(rows=60, seed=0):
    """y = x @ (1, -2) with noise of sd 0.5."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2))
    model = db.Model()
    w = model.random("w", db.Normal(0, 1), shape=(2,))
    model.random("y", db.Normal(model.input("x", shape=(2,)) @ w, 0.5))
    return model, {"x": X, "y": X @ [1, -2] + random.normal(0, 0.5, rows)}


def make_tokens(rows, seed=0):
    """Two to seven ids from 1 to 19, and then zeros."""
    random = np.random.default_rng(seed)
    mask = np.arange(7) < random.integers(2, 8, size=(rows, 1))
    return {"input_ids": random.integers(1, 20, size=(rows, 7)) * mask, "attention_mask": mask}


def make_pictures(sizes, seed=0):
    """Noise, which is red for the class 0 and blue for the class 1."""
    random = np.random.default_rng(seed)
    y = np.arange(len(sizes)) % 2
    pictures = [random.integers(120, size=(*size, 3), dtype=np.uint8) for size in sizes]
    for picture, label in zip(pictures, y, strict=True):
        picture[..., 2 * label] += 130
    return pictures, y


def word_tokenizer():
    """The words w1 to w19 have those ids."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordLevel({f"w{k}": k for k in range(20)}, unk_token="w1"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return tokenizer


def as_texts(ids):
    return [" ".join(f"w{k}" for k in row if k) for row in ids]
