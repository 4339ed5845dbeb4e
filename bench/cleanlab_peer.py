"""Prints cleanlab's ranking of the labels in an .npz, and scikit-learn's confusion matrix."""

import json
import sys

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import confusion_matrix


def main() -> None:
    with np.load(sys.argv[1]) as arrays:
        labels, chances = arrays["labels"], arrays["chances"]
    issues = find_label_issues(
        labels, chances, return_indices_ranked_by="self_confidence", n_jobs=1
    )
    answer = {
        "issues": issues.tolist(),
        "quality": np.argsort(get_label_quality_scores(labels, chances), kind="stable").tolist(),
        "matrix": confusion_matrix(labels, chances.argmax(1)).tolist(),
    }
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
