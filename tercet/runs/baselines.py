"""scikit-learn's models at their defaults, on the network's own rows: did it earn its place?"""

from typing import Any

import numpy as np
import torch

from tercet.datamodules import DataModule
from tercet.models.base import Scores
from tercet.models.metrics import classification_scores, ranking_scores, regression_scores
from tercet.runs.intervals import with_intervals

BASELINES = ("linear model", "gradient boosting", "random forest", "scikit-learn MLP")
MOST_WORK = 10**7  # rows × columns × outputs. Past it a sample of the rows is used, and the result says so
MOST_FOREST_CELLS = 100_000


def baseline(name: str, data: DataModule, rows: int) -> Any:
    from sklearn import compose, ensemble, linear_model, neural_network, pipeline, preprocessing

    spec, seed = data.spec, data.seed
    coded = list(range(spec.shape[0] - len(spec.categories), spec.shape[0]))
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore", max_categories=500)
    expand = compose.make_column_transformer((one_hot, coded), remainder="passthrough")
    role = "Classifier" if spec.classes else "Regressor"
    if name == "linear model":
        return pipeline.make_pipeline(
            expand, linear_model.LogisticRegression() if spec.classes else linear_model.Ridge()
        )
    if name == "scikit-learn MLP":
        return pipeline.make_pipeline(expand, getattr(neural_network, f"MLP{role}")(random_state=seed))
    if name == "random forest":
        return getattr(ensemble, f"RandomForest{role}")(random_state=seed)
    categorical = [column for column, size in zip(coded, spec.categories) if size < 256]
    can_stop_early = rows > 10_000 and min(spec.class_counts or [rows]) * rows > 20 * len(data.splits["train"])
    boosting = getattr(ensemble, f"HistGradientBoosting{role}")
    return boosting(categorical_features=categorical or None, early_stopping=can_stop_early, random_state=seed)


def fit_baseline(name: str, data: DataModule) -> tuple[Any, int]:
    """The fitted model, and the number of training rows that it saw."""
    rows = np.random.default_rng(0).permutation(data.splits["train"])
    rows = np.sort(rows[: max(MOST_WORK // data.spec.shape[0] // max(len(data.spec.classes) - 1, 1), 2000)])
    inputs, targets, _ = data.batch(torch.from_numpy(rows))
    return baseline(name, data, len(rows)).fit(inputs.cpu().numpy(), targets.cpu().numpy()), len(rows)


def score_baseline(model: Any, data: DataModule, split: str) -> Scores:
    inputs, targets, _ = (part.cpu() for part in data.batch(torch.from_numpy(data.splits[split])))
    predicted, classes = torch.from_numpy(model.predict(inputs.numpy())), data.spec.classes
    scores = classification_scores(predicted, targets, classes) if classes else regression_scores(predicted, targets)
    if len(getattr(model, "classes_", [])) == len(classes) == 2:
        scores |= ranking_scores(torch.from_numpy(model.predict_proba(inputs.numpy())), targets)
    scores = with_intervals(scores, {"predictions": predicted, "targets": targets})
    return {name: value for name, value in scores.items() if name not in ("per_class", "confusion")}


def score_baselines(data: DataModule, split: str) -> dict[str, Scores]:
    is_small = len(data.splits["train"]) * data.spec.shape[0] <= MOST_FOREST_CELLS
    scores = {}
    for name in BASELINES[: 3 if is_small else 2]:
        model, rows = fit_baseline(name, data)
        scores[name] = score_baseline(model, data, split) | {
            "training_rows": rows,
            "is_sampled": rows < len(data.splits["train"]),
        }
    return scores
