"""Texts, through a tokenizer that the model keeps."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dubito as db
from samples import QUICK, as_texts, make_tokens, word_tokenizer

pytest.importorskip("tokenizers")
pytestmark = pytest.mark.filterwarnings("ignore:the imported network")

BERT = Path(__file__).parents[1] / "onnx" / "networks" / "bert_dynamo.onnx"


def test_a_saved_model_takes_texts_and_cuts_the_long_ones(tmp_path):
    tokens = make_tokens(12)
    texts = as_texts(tokens["input_ids"])
    word_tokenizer().save(str(tmp_path / "tokenizer.json"))
    classifier = db.Classifier("map", steps=0, net=BERT, tokenizer=tmp_path / "tokenizer.json")
    expected = classifier.fit(texts, np.arange(12) % 3).predict_proba(tokens)
    classifier.save(tmp_path / "model.dubito")
    (tmp_path / "tokenizer.json").unlink()

    for model in (db.load(tmp_path / "model.dubito"), pickle.loads(pickle.dumps(classifier))):
        for X in (texts, np.array(texts), pd.Series(texts), pd.DataFrame({"text": texts})):
            np.testing.assert_array_equal(model.predict_proba(X), expected)
        with pytest.warns(db.DataWarning, match="1 of 2 texts are cut"):
            long, cut = model.predict_proba(["w2 w3 " * 400, "w2 w3 w2 w3 w2 w3 w2"])
        np.testing.assert_allclose(long, cut, atol=1e-6)


def test_a_cut_is_told_of_though_no_special_token_is_added():
    tokenizer = word_tokenizer()
    tokenizer.post_processor = None
    tokenizer.enable_truncation(3)
    classifier = db.Classifier("map", steps=1, net="embed:20:8", tokenizer=tokenizer)
    with pytest.warns(db.DataWarning, match="1 of 4 texts are cut to 3 tokens"):
        classifier.fit(["w1", "w2 w3", "w1 w2 w3", "w1 w2 w3 w4"], [0, 1, 0, 1])


def test_a_stock_embedding_takes_them_too():
    ids = make_tokens(200)["input_ids"]
    ids[::2] = np.where(ids[::2] > 0, ids[::2] % 5 + 1, 0)
    ids[1::2] = np.where(ids[1::2] > 0, ids[1::2] % 5 + 10, 0)
    tokenizer = word_tokenizer()
    classifier = db.Classifier(**QUICK | {"net": "embed:20:8"}, tokenizer=tokenizer)
    classifier.fit(as_texts(ids), ["low", "high"] * 100, sample_weight=np.ones(200))
    assert classifier.predict(["w2 w4", "w11 w12 w13"]).tolist() == ["low", "high"]
    assert tokenizer.padding is None


@pytest.mark.parametrize(
    ("tokenizer", "message"), [(3, "tokenizer is a int"), (__file__, "is not a tokenizer.json")]
)
def test_refuses_what_is_no_tokenizer(tokenizer, message):
    with pytest.raises(db.InputError, match=message):
        db.Classifier(net=BERT, tokenizer=tokenizer).fit(["w1", "w2"], [0, 1])
