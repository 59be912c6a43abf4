"""How new rows differ from the training rows, in ways that spoil predictions without breaking them."""

import numpy as np
import pandas as pd

from tercet.datamodules.table_encoder import TableEncoder
from tercet.errors import listing

FEWEST_ROWS = 10  # a few may well be blank or extreme by chance


def surprises(encoder: TableEncoder, table: pd.DataFrame) -> dict[str, str]:
    """A remark for each column of the parsed `table` that is unlike its training column."""
    remarks = {}
    for name, rare in encoder.rare.items():
        unseen = table[name][encoder.codes(table[name]) == 0]
        if len(unseen) > len(table) * (2 * rare + 0.05):
            examples = listing(unseen.unique(), most=3)
            remarks[name] = f"{len(unseen) / len(table):.0%} of {name!r} is unknown from training: {examples}."
    for name in encoder.layout.named("number", "boolean", "date") if len(table) >= FEWEST_ROWS else []:
        if table[name].isna().all():
            remarks[name] = f"{name!r} has no values."
        elif name in encoder.scales:
            (mean, spread), typical = encoder.scales[name], np.nanmedian(table[name])
            if abs(typical - mean) > 4 * spread:
                remarks[name] = (
                    f"{name!r} is about {typical:.4g}, and was {mean:.4g} in training. Is the unit the same?"
                )
    return remarks
