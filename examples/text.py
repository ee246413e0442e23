"""A classifier of texts on MiniLM's features, which says which of them to check by hand.

    python examples/text.py FILE.csv

The file has the columns "text" and "label". It needs dubito[torch], transformers and pandas.
"""

import sys

import pandas as pd
from sklearn.model_selection import train_test_split
from transformers import AutoModel, AutoTokenizer

import dubito as db

NAME = "sentence-transformers/all-MiniLM-L6-v2"

train, test = train_test_split(pd.read_csv(sys.argv[1]), random_state=0)

classifier = db.Classifier(
    net=AutoModel.from_pretrained(NAME), tokenizer=AutoTokenizer.from_pretrained(NAME)
)
classifier.fit(train["text"], train["label"])
print(classifier.evaluate(test["text"], test["label"]))

# The file holds the tokenizer too, so serving it needs neither PyTorch nor transformers.
classifier.save("text.dubito")
results = test.assign(**db.load("text.dubito").predict_uncertainty(test["text"]))
print(results.nlargest(5, "entropy")[["text", "label", "prediction", "confidence"]])
