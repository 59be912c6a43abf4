"""Using a trained model. The command line and `tercet.load` both come here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor

from tercet.console import say
from tercet.datamodules.batching import token_batches
from tercet.datamodules.image_encoder import ImageEncoder
from tercet.datamodules.readers.columns import find_column
from tercet.datamodules.readers.grid import CHUNK_ROWS
from tercet.datamodules.readers.pictures import find_pictures, flattened, is_idx, open_picture, read_idx
from tercet.datamodules.readers.sentences import tidy
from tercet.datamodules.readers.table import table_chunks, unique_names
from tercet.datamodules.readers.values import Spelling
from tercet.datamodules.subwords import Sentences, Subwords
from tercet.datamodules.surprises import surprises
from tercet.datamodules.table_encoder import TableEncoder
from tercet.errors import listing, require
from tercet.models.tasks import Classification
from tercet.runs.checkpoint import Checkpoint
from tercet.runs.hardware import resolve_accelerator
from tercet.spec import UNKNOWN

BATCH_ROWS = 512


class Predictor:
    """A model and its preprocessing. `predict` returns one result for each input, in order."""

    def __init__(self, model: Any, encoder: Any) -> None:
        self.model, self.encoder = model, encoder

    def predict(self, inputs: Any, **options: Any) -> Any:
        frames = list(self.chunks(inputs, **options))
        return pd.concat(frames, ignore_index=not isinstance(inputs, pd.DataFrame))

    def chunks(self, inputs: Any, **options: Any) -> Iterator[pd.DataFrame]:
        """The result a part at a time, so that memory stays bounded."""
        raise NotImplementedError

    @torch.inference_mode()
    def frame(self, inputs: Tensor) -> pd.DataFrame:
        """A `prediction` column and, for a classifier, a probability for each class."""
        model = self.model
        outputs = torch.cat(
            [model.predict(batch.to(model.device, model.dtype)) for batch in inputs.split(BATCH_ROWS)]
        ).cpu()
        if not isinstance(model.task, Classification):
            return pd.DataFrame({"prediction": outputs.numpy().round(6 - int(np.log10(model.spec.target_std)))})
        table = pd.DataFrame(
            outputs.double().numpy().round(8), columns=[f"probability_{name}" for name in model.spec.classes]
        )
        table.insert(0, "prediction", pd.array(model.spec.classes, dtype=str).take(model.task.decide(outputs).numpy()))
        return table


class TablePredictor(Predictor):
    def __init__(self, model: Any, state: dict[str, Any]) -> None:
        # In float32 the last digits would depend on a row's place in its batch.
        super().__init__(model.double(), TableEncoder(**state))

    def chunks(
        self, inputs: Any, sheet: str | None = None, keep: Sequence[str] = (), **spelling: Any
    ) -> Iterator[pd.DataFrame]:
        """`inputs` is a DataFrame or the path of a table. The ids and the columns in `keep` are copied from it.

        `decimal` and `day_first` settle a spelling that the table leaves open.
        """
        layout, fixed = self.encoder.layout, Spelling(**spelling)
        if isinstance(inputs, str | PathLike):
            tables: Iterable[pd.DataFrame] = table_chunks(
                Path(inputs), None if layout.header else False, layout.names, sheet
            )
        else:
            table = pd.DataFrame(inputs)
            is_unnamed = list(table.columns) == list(range(table.shape[1])) and "0" not in layout.names
            table = table.set_axis(unique_names([""] * table.shape[1] if is_unnamed else table.columns), axis=1)
            layout = replace(layout, header=layout.header and isinstance(inputs, pd.DataFrame))
            table = self.with_words_restored(table, layout.locate(table))
            tables = (table.iloc[start : start + CHUNK_ROWS] for start in range(0, len(table) or 1, CHUNK_ROWS))
        odd_columns: set[str] = set()
        for cells in tables:
            parsed, shown, remarks = layout.parse(cells, fixed)
            layout = replace(layout, spelling=shown)  # later chunks may show less of it
            news = {name: remark for name, remark in surprises(self.encoder, parsed).items() if name not in odd_columns}
            odd_columns.update(news)
            for remark in (*remarks, *news.values()):
                say(f"Take care: {remark}")
            predictions = self.frame(self.encoder.encode(parsed)).set_axis(cells.index)
            ids = [name for name in layout.named("id", "group") if name in parsed]
            kept = [find_column(name, list(cells.columns)) for name in keep]
            yield pd.concat([parsed[ids], cells[kept].drop(columns=ids, errors="ignore"), predictions], axis=1)

    def with_words_restored(self, table: pd.DataFrame, found: dict[str, str]) -> pd.DataFrame:
        """pandas reads the categories None and NA as missing. Where training had one and no blanks, that is the gap."""
        for name, known in self.encoder.categories.items():
            words = [word for word in ("none", "na", "n/a", "null", "nan") if word in known]
            if words and "" not in known and name in found:
                table = table.assign(**{found[name]: table[found[name]].astype(object).fillna(words[0])})
        return table


class ImagePredictor(Predictor):
    def __init__(self, model: Any, state: dict[str, Any]) -> None:
        super().__init__(model, ImageEncoder(**state))

    def chunks(self, inputs: Any, **_: Any) -> Iterator[pd.DataFrame]:
        """`inputs` is a file or a folder; or PIL images, arrays of bytes or paths."""
        is_one = isinstance(inputs, Image.Image) or is_one_array(inputs)
        named = named_images(Path(inputs)) if isinstance(inputs, str | PathLike) else None
        images = list(named.values()) if named else [inputs] if is_one else list(inputs)
        require(images, "There are no images to read.")
        names = list(named) if named else [str(image) for image in images if isinstance(image, str | PathLike)]
        for start in range(0, len(images), BATCH_ROWS):
            pixels = np.stack([self.encoder.pixels(self.picture(one)) for one in images[start : start + BATCH_ROWS]])
            table = self.frame(self.encoder.standardize(self.encoder.encode(pixels)))
            if len(names) == len(images):
                table.insert(0, "file", names[start : start + BATCH_ROWS])
            yield table

    def picture(self, image: Any) -> Image.Image:
        if isinstance(image, str | PathLike):
            return open_picture(Path(image), 600 if self.encoder.digits else 4 * self.encoder.shape[1])
        if isinstance(image, Image.Image):
            return flattened(image)
        pixels = np.asarray(image).squeeze()
        pixels = np.moveaxis(pixels, 0, 2) if pixels.ndim == 3 and pixels.shape[2] > 4 else pixels  # channels first
        is_fraction = pixels.dtype.kind == "f" and pixels.max() <= 1
        require(
            pixels.ndim in (2, 3) and 0 <= pixels.min() <= pixels.max() <= 255, "Pixels run from 0 to 255, or to 1."
        )
        return flattened(Image.fromarray((pixels * 255 if is_fraction else pixels).round().astype(np.uint8)))


def is_one_array(inputs: Any) -> bool:
    shape = list(getattr(inputs, "shape", []))
    return len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)


def named_images(path: Path) -> dict[str, Any]:
    require(path.exists(), f"There is no file or folder {path}.")
    if is_idx(path):
        return {f"{path.name}[{index}]": image for index, image in enumerate(read_idx(path))}
    files = find_pictures(path) if path.is_dir() else [path]
    require(files, f"There are no images in {path}.")
    return {str(file): file for file in files}


class Translator(Predictor):
    def __init__(self, model: Any, state: dict[str, Any]) -> None:
        super().__init__(model, Subwords(**state))

    def predict(self, inputs: str | Sequence[str], **options: Any) -> Any:
        """The translation of a sentence, or a list of them. Takes `beam_size` and `length_penalty`."""
        best = [found[0][0] for found in self.n_best([inputs] if isinstance(inputs, str) else inputs, 1, **options)]
        return best[0] if isinstance(inputs, str) else best

    @torch.inference_mode()
    def n_best(
        self, sentences: Sequence[str], n: int, beam_size: int | None = None, length_penalty: float | None = None
    ) -> list[list[tuple[str, float]]]:
        """For each sentence, its `n` best translations with their scores."""
        model, subwords = self.model, self.encoder
        beam_size = max(model.beam_size, n) if beam_size is None else beam_size
        length_penalty = model.length_penalty if length_penalty is None else length_penalty
        require(1 <= n <= beam_size, f"beam_size must be at least 1, and n_best from 1 to it, not {beam_size} and {n}.")
        tokenized = subwords.tokens([tidy(sentence) for sentence in sentences])
        if strange := [sentence for sentence, own in zip(sentences, tokenized) if UNKNOWN in own]:
            say(f"Take care: training never showed some characters of {listing(line[:60] for line in strange[:3])}.")
        lines = [subwords.parts(own) for own in tokenized]
        parts = Sentences([part for line in lines for part in line], model.device)
        found: dict[int, list[tuple[str, float]]] = {}
        for rows in token_batches(parts.lengths, 8000 // beam_size + 1) if len(parts.lengths) else []:
            tokens, scores = model.translate(parts.padded(rows), beam_size, length_penalty)
            for row, beams, beam_scores in zip(rows.tolist(), tokens[:, :n].cpu().numpy(), scores[:, :n].tolist()):
                found[row] = list(zip(subwords.decode([beam[beam > 0].tolist() for beam in beams]), beam_scores))
        in_order = (found[row] for row in range(len(found)))
        return [joined([next(in_order) for _ in line]) for line in lines]


def joined(parts: list[list[tuple[str, float]]]) -> list[tuple[str, float]]:
    """The k-th translation of a long line is made of the k-th of each of its parts. An empty line stays empty."""
    ranks = [tuple(zip(*rank)) for rank in zip(*parts)]
    return [(" ".join(texts), sum(scores) / len(scores)) for texts, scores in ranks] or [("", 0.0)]


def load_predictor(path: str | PathLike[str], device: str = "cpu") -> Predictor:
    checkpoint = Checkpoint.read(Path(path))
    model = checkpoint.model().to(resolve_accelerator(device))
    kinds = {"table": TablePredictor, "image": ImagePredictor, "text": Translator}
    return kinds[model.spec.kind](model, checkpoint.data_state["encoder"])
