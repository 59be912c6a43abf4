"""Which columns of a table a network relies on: how much worse it does when one is shuffled among the rows."""

import torch

from tercet.datamodules import DataModule
from tercet.models import Network, Supervised

MOST_COLUMNS = 300
MOST_WORK = 30_000  # rows × columns
SHUFFLES = 5  # of a small split


@torch.no_grad()
def column_reliance(model: Network, data: DataModule, split: str) -> dict[str, float]:
    """Each column's share of the rise in squared error, largest first. Empty where it does not apply."""
    if data.kind != "table" or not isinstance(model, Supervised) or model.spec.shape[0] > MOST_COLUMNS:
        return {}
    if data.encoder.projection:  # a principal component mixes all the columns
        return {}
    owners, generator = data.encoder.feature_columns(), torch.Generator().manual_seed(0)
    rows = torch.from_numpy(data.splits[split])
    orders = torch.cat([torch.randperm(len(rows), generator=generator) for _ in range(SHUFFLES)])
    inputs, targets, _ = data.batch(rows[orders[: MOST_WORK // len(owners)]])

    def error_without(column: str | None) -> float:
        is_shuffled = torch.tensor([owner == column for owner in owners], device=inputs.device)
        predictions = model.predict(inputs.roll(1, 0).where(is_shuffled, inputs))
        return model.task.score(predictions.cpu(), targets.cpu())["mse"]

    model.to(data.device).eval()
    usual = error_without(None)
    rises = {column: max(error_without(column) - usual, 0) for column in dict.fromkeys(owners)}
    ranked = sorted(rises.items(), key=lambda item: -item[1])
    return {column: round(rise / sum(rises.values()), 4) for column, rise in ranked if rise}
