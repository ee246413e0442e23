"""Lists of pictures of any sizes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import dubito as db
from samples import make_pictures

VIT = {"net": Path(__file__).parents[1] / "onnx" / "networks" / "vit_dynamo.onnx", "threads": 1}
SIZES = [(20 + k, 40 - k) for k in range(16)]

pytestmark = pytest.mark.filterwarnings("ignore:the imported network")


def test_arrays_images_and_files_are_cropped_as_the_program_crops_them(tmp_path, program):
    pictures, y = make_pictures(SIZES)
    classifier = db.Classifier("map", steps=0, crop=0.5, **VIT).fit(pictures, y)
    expected = classifier.predict_proba(pictures)
    classifier.save(tmp_path / "model.dubito")

    (tmp_path / "new").mkdir()
    images = [Image.fromarray(it) for it in pictures]
    files = [tmp_path / "new" / f"{k:02}.png" for k in range(len(images))]
    for image, file in zip(images, files, strict=True):
        image.save(file)
    loaded = db.load(tmp_path / "model.dubito")
    for X in (images, files, pd.Series(map(str, files))):
        np.testing.assert_array_equal(loaded.predict_proba(X), expected)
    for X in (pictures[0][None], pictures[0][None].transpose(0, 3, 1, 2)):
        np.testing.assert_allclose(loaded.predict_proba(X), expected[:1], atol=1e-6)
    program("predict", "model.dubito", "new", "-o", "out.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["p_1"], expected[:, 1], atol=1e-6)

    framed = pictures[0].copy()
    framed[:, :8] = 255
    np.testing.assert_allclose(loaded.predict_proba(framed[None]), expected[:1], atol=1e-6)


def test_a_stock_network_takes_them_at_the_size_asked_for():
    pictures, y = make_pictures(SIZES)
    classifier = db.Classifier(net="conv:4:3", steps=300, chains=1, threads=1, image_size=(6, 8))
    assert classifier.fit(pictures, y).summary()["image_shape"] == [6, 8, 3]
    assert classifier.score(*make_pictures([(9, 9), (50, 30), (7, 12), (8, 8)], seed=1)) == 1


def test_a_comparison_reads_its_test_rows_likewise():
    estimator = db.Classifier(net="conv:4:3", steps=300, chains=1, threads=1, image_size=6)
    test = make_pictures([(9, 9), (50, 30)] * 3, seed=1)
    comparison = db.compare(estimator, *make_pictures(SIZES), methods="map", test=test)
    assert comparison.results[0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"crop": 2}, "crop is 2"),
        ({"image_size": 0}, "image_size is 0"),
        ({"image_processor": "dinov2"}, "image_processor is a str"),
        ({"net": 3}, "net is a int"),
        ({"net": "resnet", "tokenizer": "t.json"}, "needs a net that takes tokens"),
    ],
)
def test_refuses_bad_parameters(parameters, message):
    with pytest.raises(db.InputError, match=message):
        db.Classifier(**VIT | parameters).fit(*make_pictures(SIZES))


def test_refuses_what_is_no_picture(tmp_path):
    pictures, y = make_pictures(SIZES)
    with pytest.raises(db.InputError, match="a picture holds float64"):
        db.Classifier(**VIT).fit([*pictures[1:], pictures[0] / 255], y)
    (tmp_path / "broken.png").write_text("not a picture")
    with pytest.raises(db.InputError, match=r"broken\.png: "):
        db.Classifier(**VIT).fit([tmp_path / "broken.png"] * 2, [0, 1])
    with pytest.raises(db.InputError, match="crop is for pictures"):
        db.Classifier(crop=0.9, **VIT).fit(np.zeros((2, 12, 12, 3)), [0, 1])
