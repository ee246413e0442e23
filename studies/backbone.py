"""Fits a head on DINOv2 to 1,000 CIFAR-10 images, beside logistic regression on its features.

Usage: python studies/backbone.py DUBITO DINOV2.onnx CIFAR_FOLDER MNIST_FOLDER OUTPUT_FOLDER
The network takes `pixel_values` and gives its tokens or the first of them. The scores are on the
first 2,000 test images. It needs onnxruntime, Pillow and scikit-learn.
"""

import gzip
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
TESTED, FOREIGN = 2000, 200


def read_cifar(path: Path, count: int) -> tuple[Any, Any]:
    rows = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8).reshape(-1, 3073)[:count]
    return rows[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), rows[:, 0].astype(int)


def read_digits(folder: Path) -> Any:
    content = gzip.decompress((folder / "t10k-images-idx3-ubyte.gz").read_bytes())
    grey = np.frombuffer(content, np.uint8, offset=16).reshape(-1, 28, 28, 1)[:FOREIGN]
    return np.pad(grey, ((0, 0), (2, 2), (2, 2), (0, 0))).repeat(3, axis=3)


def features_of(network: Path, images: Any) -> Any:
    session = onnxruntime.InferenceSession(network)
    rows = []
    for image in images:
        large = np.asarray(Image.fromarray(image).resize((224, 224), Image.Resampling.BICUBIC))
        pixels = ((large / 255 - MEAN) / STD).transpose(2, 0, 1)[None].astype("f4")
        output = session.run(None, {"pixel_values": pixels})[0]
        rows.append(output.reshape(-1, output.shape[-1])[0])
    return np.array(rows)


def print_scores(name: str, probabilities: Any, novelty: Any, labels: Any) -> None:
    own = probabilities[:TESTED]
    confidence, right = own.max(axis=1), own.argmax(axis=1) == labels
    bins = np.minimum(confidence * 15, 14).astype(int)
    ece = np.abs(np.bincount(bins, right - confidence)).sum() / TESTED
    nll = log_loss(labels, own / own.sum(axis=1, keepdims=True))
    auroc = roc_auc_score(np.arange(len(novelty)) >= TESTED, novelty)
    print(f"| {name} | {right.mean():.1%} | {nll:.3f} | {ece:.1%} | {auroc:.3f} |", flush=True)


def main() -> None:
    dubito, network, cifar, mnist, folder = map(Path, sys.argv[1:])
    x, y = read_cifar(cifar / "data_batch_1.bin.gz", 1000)
    tested, labels = read_cifar(cifar / "test_batch.bin.gz", TESTED)
    tested = np.concatenate([tested, read_digits(mnist)])
    folder.mkdir(exist_ok=True)
    np.savez(folder / "train.npz", x=x, y=y)
    np.savez(folder / "test.npz", x=tested)

    model, table = folder / "model.dubito", folder / "predictions.csv"
    subprocess.check_call([dubito, "fit", folder / "train.npz", "--net", network, "-o", model])
    subprocess.check_call([dubito, "predict", model, folder / "test.npz", "-o", table])
    columns = np.genfromtxt(table, delimiter=",", names=True)
    probabilities = np.column_stack([columns[f"p_{k}"] for k in range(10)])
    print("| | Accuracy | NLL | ECE | AUROC |")
    print_scores("dubito, by `novelty`", probabilities, columns["novelty"], labels)
    print_scores("dubito, by entropy", probabilities, columns["entropy"], labels)

    features = features_of(network, np.concatenate([x, tested]))
    np.save(folder / "features.npy", features)
    peer = make_pipeline(
        StandardScaler(), LogisticRegressionCV(Cs=20, scoring="neg_log_loss", max_iter=2000)
    )
    probabilities = peer.fit(features[: len(x)], y).predict_proba(features[len(x) :])
    entropy = -(probabilities * np.log(probabilities + 1e-300)).sum(axis=1)
    print_scores("logistic regression, by entropy", probabilities, entropy, labels)


if __name__ == "__main__":
    main()
