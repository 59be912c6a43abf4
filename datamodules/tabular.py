"""Tables: the family, and a user's own file."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from tercet.datamodules.base import DataModule, Examples, consecutive
from tercet.datamodules.readers.columns import FEATURES, Layout, columns_of, find_column, is_name
from tercet.datamodules.readers.inference import infer_layout
from tercet.datamodules.readers.labels import read_targets
from tercet.datamodules.readers.table import read_table
from tercet.datamodules.readers.values import Spelling, keys_of
from tercet.datamodules.splits import Rows, connect
from tercet.datamodules.table_encoder import Scaling, TableEncoder
from tercet.datamodules.targets import describe_targets
from tercet.errors import require
from tercet.spec import Spec, as_list

Name = str | int


class TabularData(DataModule):
    """Subclasses `read` a DataFrame of numbers, dates and categories."""

    kind = "table"
    encoder_class = TableEncoder

    def __init__(
        self,
        scaling: Scaling = "standard",
        pca: int | None = None,
        positive: str | int | bool | None = None,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            scaling: Z-scores; or robust, which also softly clips outliers.
            pca: Project the numeric columns onto this many principal components.
            positive: Of two classes, the one that precision and recall are about. Default: "yes", or the rarer.
        """
        super().__init__(**kwargs)
        self.scaling, self.pca, self.positive = scaling, pca, None if positive is None else str(positive)
        self.layout: Layout | None = None

    def fit(self, rows: Rows) -> tuple[TableEncoder, Spec]:
        inputs = self.examples.inputs
        layout = self.layout or Layout(columns_of(inputs))
        encoder, shapes = TableEncoder.fit(inputs, rows, layout, self.scaling, self.pca)
        return encoder, Spec("table", **shapes, **describe_targets(self.examples.targets, rows, self.positive))

    def suggested_epochs(self) -> int:
        return int(np.clip(2_000_000 // len(self.splits["train"]), 4, 42))


class Table(TabularData):
    """A CSV, TSV, Parquet or Excel file."""

    def __init__(
        self,
        path: str,
        target: Name,
        val_path: str | None = None,
        test_path: str | None = None,
        task: Literal["auto", "classification", "regression"] = "auto",
        group: Name | None = None,
        drop: list[Name] | Name | None = None,
        ids: list[Name] | Name | None = None,
        numeric: list[Name] | Name | None = None,
        categorical: list[Name] | Name | None = None,
        dates: list[Name] | Name | None = None,
        header: bool | None = None,
        sheet: str | None = None,
        decimal: Literal["point", "comma"] | None = None,
        day_first: bool | None = None,
        **kwargs: Any,
    ) -> None:
        """
        Args:
            path: The table.
            target: The column to predict: a name, or a position from 0 (-1 is the last).
            val_path: A table of validation rows, in place of a share of `path`.
            test_path: A table of test rows, in place of a share of `path`.
            task: With auto, numbers are classes if they are whole and at most 20 differ.
            group: Rows with the same value in this column stay in one split. It is not a feature.
            drop: Columns to leave out, such as [notes,phone].
            ids: Columns to leave out, but to copy into predictions.
            numeric: Columns to read as numbers.
            categorical: Columns to read as categories.
            dates: Columns to read as dates.
            header: Whether a row names the columns. Default: judged from the file.
            sheet: The sheet of a workbook. Default: the first that holds a table.
            decimal: The decimal mark, where the file leaves it open.
            day_first: Whether 01/02/2024 is in February, where the file leaves it open.
        """
        super().__init__(**kwargs)
        self.path, self.held_out = Path(path), {"val": val_path, "test": test_path}
        self.target, self.task, self.header, self.sheet = target, task, header, sheet
        self.kinds = {"dropped": drop, "id": ids, "number": numeric, "category": categorical, "date": dates}
        self.kinds["group"] = group
        self.spelling = Spelling(decimal, day_first)
        self.remarks: list[str] = []
        self.labelled: Rows  # the rows of the file that have a target

    def read_cells(self) -> tuple[pd.DataFrame, bool]:
        """The file as it is written, and whether it has a header."""
        expected = [str(self.target)] if is_name(self.target) else []
        return read_table(self.path, self.header, expected, self.sheet)

    def read(self) -> Examples:
        cells, has_header = self.read_cells()
        layout = self.layout = self.encoder.layout if self.encoder else self.lay_out(cells, has_header)
        parsed = {"train": layout.parse(cells, self.spelling, labelled=True)}
        del cells
        for name, path in self.held_out.items():
            if path:
                cells, _ = read_table(Path(path), layout.header, layout.names)
                parsed[name] = layout.parse(cells, Spelling(), labelled=True)
        self.remarks = [remark for part in parsed.values() for remark in part.remarks]
        parts = {name: part.table for name, part in parsed.items()}

        (target,) = layout.named("target")
        task = self.task if not self.encoder else "classification" if self.spec.classes else "regression"
        table = pd.concat(parts.values(), ignore_index=True)
        targets = read_targets(table.pop(target), task, layout.spelling)
        labelled = targets.notna().to_numpy()
        given = {name: (labelled.cumsum() - 1)[rows[labelled[rows]]] for name, rows in consecutive(parts).items()}
        self.labelled = np.flatnonzero(labelled)
        if not labelled.all():
            self.remarks.append(f"{(~labelled).sum():,} rows have no {target!r} and are left out.")
            table, targets = table[labelled].reset_index(drop=True), targets[labelled].reset_index(drop=True)
        inputs = table[layout.named(*FEATURES)]
        names = table[ids[0]].astype(str).tolist() if (ids := layout.named("id")) else None
        examples = Examples(inputs, targets, given, names=names)
        examples.groups = self.related_rows(table, examples)
        return examples

    def lay_out(self, cells: pd.DataFrame, has_header: bool) -> Layout:
        names = list(cells.columns)
        kinds = {find_column(name, names): kind for kind, chosen in self.kinds.items() for name in as_list(chosen)}
        target = find_column(self.target, names)
        require(target not in kinds, f"{target!r} is the target, so it cannot also be read as {kinds.get(target)}.")
        return infer_layout(cells, kinds | {target: "target"}, has_header, self.spelling)

    def related_rows(self, table: pd.DataFrame, examples: Examples) -> Rows | None:
        assert self.layout
        links = []
        for name in self.layout.named("group"):
            keys = keys_of(table[name])
            links.append(np.where(keys == "", -1 - np.arange(len(keys)), pd.factorize(keys)[0]))
        # A copy of a training row would be an easy test. But in a table of a few coarse columns, repeats are the
        # nature of the data, as they are if the user's own held-out file has them.
        inputs, (copies, distinct) = examples.inputs, pd.factorize(examples.hashes)
        is_detailed = len(distinct) > len(inputs) / 2 or any(inputs[name].nunique() > 50 for name in inputs)
        if (
            len(distinct) < len(inputs)
            and is_detailed
            and not any(map(examples.count_repeats, examples.given.values()))
        ):
            self.remarks.append(f"{len(inputs) - len(distinct):,} rows repeat another, and stay in its split.")
            links.append(copies)
        return connect(*links) if links else None

    def notes(self) -> list[str]:
        remedy = "To read a column another way, name it in --data.drop, ids, numeric, categorical or dates."
        return [*self.encoder.describe(), remedy, *self.remarks, *super().notes()]
