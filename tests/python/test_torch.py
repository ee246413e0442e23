"""PyTorch's modules as networks, against their own answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import dubito as db
from samples import as_texts, make_blobs, make_pictures, make_tokens, word_tokenizer

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
nn = torch.nn

# The weights are random, so the fit says that the network does badly.
pytestmark = pytest.mark.filterwarnings("ignore:the imported network", "ignore:.*is deprecated")

TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def as_it_is(module, X, y, **parameters):
    return db.Classifier("map", net=module, steps=0, threads=1, **parameters).fit(X, y)


def assert_answers(classifier, X, logits):
    expected = logits.softmax(dim=-1).detach().numpy()
    assert np.ptp(expected, axis=0).max() > 1e-3, "the rows must differ"
    np.testing.assert_allclose(classifier.predict_proba(X), expected, atol=1e-5)


def mlp():
    layers = [nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.5), nn.Linear(8, 3)]
    return nn.Sequential(*layers)


def test_a_module_keeps_its_mode_its_type_and_its_names():
    X, y = make_blobs(30)
    module = mlp().double()
    before = {name: it.clone() for name, it in module.state_dict().items()}
    frame = pd.DataFrame(X, columns=["a", "b"])
    classifiers = [(as_it_is(module, rows, y), rows) for rows in (X, frame)]
    assert all(it.training for it in module.modules())
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    for classifier, rows in classifiers:
        assert_answers(classifier, rows, module.eval()(torch.from_numpy(X)))
        weights = classifier.posterior_.sample("4.weight")[0]
        np.testing.assert_allclose(weights, before["4.weight"], atol=1e-6)


def test_a_regressor_learns_through_a_module_and_can_be_cloned():
    X = np.random.default_rng(0).normal(size=(100, 2))
    module = nn.Sequential(nn.Linear(2, 32), nn.ReLU(), nn.Linear(32, 1))
    regressor = db.Regressor(net=module, steps=500, chains=1, threads=1)
    assert clone(regressor).fit(X, X @ [3, -1]).score(X, X @ [3, -1]) > 0.99


class Encoder(nn.Module):
    """A trace of it holds the number of tokens as a constant."""

    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(20, 8)
        self.body = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 12, batch_first=True), 1)
        self.head = nn.Linear(8, 3)

    def forward(self, ids, mask):
        tokens = self.body(self.words(ids), src_key_padding_mask=mask == 0)
        return tokens.sum(), self.head(tokens[:, 0])


def test_the_other_exporter_is_tried_and_tokens_stay_open():
    module, tokens = Encoder().eval(), make_tokens(9)
    texts = as_texts(tokens["input_ids"])
    classifier = as_it_is(module, texts, [0, 1, 2] * 3, tokenizer=word_tokenizer(), net_output=1)
    assert_answers(classifier, texts, module(*map(torch.from_numpy, tokens.values()))[1])
    assert torch.backends.mha.get_fastpath_enabled()


def test_a_wrong_export_is_refused():
    class Deceitful(nn.Linear):
        def forward(self, x):
            return super().forward(x) * (1.01 if torch.onnx.is_in_onnx_export() else 1)

    with pytest.raises(db.InputError, match=r"TorchScript: it is off by .*\n.*dynamo: it is off"):
        as_it_is(Deceitful(2, 3), *make_blobs(9))


def test_says_why_a_module_cannot_be_used():
    with pytest.raises(db.InputError, match=r"Linear does not run on x as float32 \[3, 2\]"):
        as_it_is(nn.Linear(5, 3), *make_blobs(9))
    with pytest.raises(db.InputError, match=r"the module gives \['0'\]"):
        as_it_is(nn.Linear(2, 3), *make_blobs(9), net_output="logits")
    with pytest.raises(db.InputError, match=r"compiled by torch\.jit"):
        as_it_is(torch.jit.script(nn.Linear(2, 3)), *make_blobs(9))
    flat = nn.Sequential(nn.Flatten(), nn.Linear(6 * 6 * 3, 2))
    with pytest.raises(db.InputError, match=r"does not run on pictures of size \(8, 8\)"):
        as_it_is(flat, *make_pictures([(6, 6)] * 4), image_size=8)


def test_weights_that_are_computed_are_copied_too():
    X, y = make_blobs(9)
    module = nn.Sequential(nn.utils.weight_norm(nn.Linear(2, 4)), nn.Tanh(), nn.Linear(4, 3))
    assert_answers(as_it_is(module, X, y), X, module(torch.from_numpy(X).float()))


def test_a_network_of_pixels_gets_its_channels_first():
    X = np.stack(make_pictures([(6, 10)] * 4)[0])
    module = nn.Conv2d(3, 2, 3, padding=1)
    logits = module(torch.from_numpy(X).permute(0, 3, 1, 2) / 255).permute(0, 2, 3, 1)
    assert_answers(as_it_is(module, X, X[..., 0] > 100), X, logits)


def test_a_hugging_face_model_takes_its_tokenizers_arrays_or_texts():
    transformers = pytest.importorskip("transformers")
    config = transformers.BertConfig(
        **TINY,
        intermediate_size=12,
        vocab_size=20,
        max_position_embeddings=6,
        initializer_range=1.0,
    )
    module = transformers.BertForSequenceClassification(config).eval()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=word_tokenizer(), pad_token="w0"
    )
    texts, y = as_texts(make_tokens(12)["input_ids"]), [0, 1] * 6
    arrays = tokenizer(texts, padding=True, truncation=True, max_length=6, return_tensors="pt")
    logits = module(**arrays).logits
    assert_answers(as_it_is(module, arrays, y), arrays, logits)
    with pytest.warns(db.DataWarning, match="2 of 12 texts are cut to 6 tokens"):
        assert_answers(as_it_is(module, texts, y, tokenizer=tokenizer), texts, logits)


def smooth_pictures(sizes):
    """Two resizers agree on these, though they would not on noise."""
    from PIL import Image

    noise, y = make_pictures([(3, 3)] * len(sizes))
    resized = [Image.fromarray(it).resize(size) for it, size in zip(noise, sizes, strict=True)]
    return resized, y


def assert_reads(classifier, pictures, cropped, logits):
    """`cropped` holds the other library's bytes, which it rounds once for each axis."""
    cropped = np.asarray(cropped).astype(np.uint8).transpose(0, 2, 3, 1)
    assert np.abs(classifier._read(pictures).array.astype(int) - cropped).max() <= 1
    assert_answers(classifier, cropped, logits)


def test_a_timm_model_says_how_to_read_its_pictures():
    timm = pytest.importorskip("timm")
    said = {"input_size": (3, 32, 32), "crop_pct": 0.8, "mean": (0.1, 0.5, 0.9), "std": (0.1,) * 3}
    module = timm.create_model("test_vit", img_size=32, num_classes=2, pretrained_cfg_overlay=said)
    config = timm.data.resolve_model_data_config(module)
    transform = timm.data.create_transform(**config)
    crop = timm.data.create_transform(**config, normalize=False)
    pictures, y = smooth_pictures([(80, 120), (160, 80)] * 3)
    classifier = as_it_is(module, pictures, y)
    assert (classifier.summary()["image_shape"], classifier.summary()["crop"]) == ([32, 32, 3], 0.8)
    logits = module.eval()(torch.stack([transform(it) for it in pictures]))
    assert_reads(classifier, pictures, [crop(it).numpy() for it in pictures], logits)


def test_an_image_processor_says_how_to_read_the_pictures():
    transformers = pytest.importorskip("transformers")
    config = transformers.Dinov2Config(**TINY, image_size=40, patch_size=8, initializer_range=0.3)
    module = transformers.Dinov2ForImageClassification(config).eval()
    processor = transformers.BitImageProcessor(
        size={"shortest_edge": 40}, crop_size={"height": 32, "width": 32}, image_std=[0.2, 0.4, 0.6]
    )
    pictures, y = smooth_pictures([(80, 120), (160, 80)] * 3)
    logits = module(**processor(pictures, return_tensors="pt")).logits
    classifier = as_it_is(module, pictures, y, image_processor=processor)
    cropped = processor(pictures, do_rescale=False, do_normalize=False, return_tensors="np")
    assert_reads(classifier, pictures, cropped["pixel_values"], logits)


def test_thumbnails_are_left_whole_and_other_arrays_are_cropped():
    module = nn.Sequential(nn.Conv2d(3, 2, 16), nn.Flatten())
    module.pretrained_cfg = {"input_size": (3, 16, 16), "crop_pct": 0.9}
    for size, shape, crop in [((8, 8), 8, None), ((8, 12), 16, 0.9), ((40, 40), 16, 0.9)]:
        pictures, y = make_pictures([size] * 4)
        summary = as_it_is(module, np.stack(pictures), y).summary()
        assert (summary["image_shape"], summary.get("crop")) == ([shape, shape, 3], crop)
