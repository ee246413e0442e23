"""A classifier of pictures on DINOv2's features, which knows pictures that are of something else.

    python examples/pictures.py FOLDER [OTHER_FOLDER]

FOLDER has a subfolder of pictures for each class. It needs dubito[torch], transformers, torchvision
and Pillow.
"""

import sys
from pathlib import Path

from sklearn.model_selection import train_test_split
from transformers import AutoImageProcessor, AutoModel

import dubito as db

NAME = "facebook/dinov2-small"


def pictures_under(folder: str) -> list[Path]:
    files = Path(folder).rglob("*")
    return sorted(it for it in files if it.suffix.lower() in (".png", ".jpg", ".jpeg"))


files = pictures_under(sys.argv[1])
labels = [file.parent.name for file in files]
X_train, X_test, y_train, y_test = train_test_split(files, labels, stratify=labels, random_state=0)

classifier = db.Classifier(
    net=AutoModel.from_pretrained(NAME), image_processor=AutoImageProcessor.from_pretrained(NAME)
)
classifier.fit(X_train, y_train)

others = pictures_under(sys.argv[2]) if len(sys.argv) > 2 else None
print(classifier.evaluate(X_test, y_test, ood=others))

# The file holds the network, the crop and the scaling: dubito predict pictures.dubito FOLDER
classifier.save("pictures.dubito")
