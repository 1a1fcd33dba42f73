"""Fit the sentence sorter's model and write its weights: python benchmarks/train_sorter.py

It needs scikit-learn, and never reads the held-out sentences.
"""

import math
import sys
from pathlib import Path

from sorter import labelled

from authority.sorting import model
from authority.sorting.wording import tidy

try:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
except ImportError:
    sys.exit("scikit-learn is missing: pip install scikit-learn")

# The tuning sentences are less varied, and count for less.
SETS = {"tuning": 0.4, "training": 1.0}
# Above a half, since a claim that is taken for a proposal is lost as evidence.
THRESHOLD = 0.6
# Weights are kept in hundredths, and the smallest not at all.
SCALE, SMALLEST = 100, 4


def fit() -> dict[str, int]:
    rows = [(text, label != "claim", SETS[name]) for name in SETS for label, text in labelled(name)]
    texts, labels, shares = zip(*rows, strict=True)
    counter = CountVectorizer(analyzer=lambda text: model.features(tidy(text)), min_df=2)
    counts = counter.fit_transform(texts)
    # A feature that leans to one class is scaled up, which lets it take a larger weight.
    proposals = counts.T @ labels + 1
    claims = counts.sum(axis=0).A1 - proposals + 2
    leaning = proposals / proposals.sum() / (claims / claims.sum())
    scales = [math.sqrt(abs(math.log(ratio))) for ratio in leaning]
    fitted = LogisticRegression(C=2, max_iter=2000).fit(counts.multiply(scales), labels, shares)
    weights = dict(zip(counter.get_feature_names_out(), fitted.coef_[0] * scales, strict=True))
    weights[model.START] += fitted.intercept_[0] - math.log(THRESHOLD / (1 - THRESHOLD))
    rounded = {feature: round(weight * SCALE) for feature, weight in weights.items()}
    return {feature: weight for feature, weight in rounded.items() if abs(weight) >= SMALLEST}


if __name__ == "__main__":
    lines = [f"{feature}\t{weight}\n" for feature, weight in sorted(fit().items())]
    Path(model.__file__).with_name(model.WEIGHTS).write_text("".join(lines), "utf-8")
    print(f"{len(lines):,} weights")
