"""tercet predict"""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import yaml

from tercet import recipes
from tercet.cli import parser_for
from tercet.console import say
from tercet.datamodules.readers.grid import WORKBOOKS
from tercet.datamodules.readers.sentences import read_sentence_columns
from tercet.datamodules.readers.text import read_lines
from tercet.datamodules.writing import write_csv
from tercet.errors import listing, require
from tercet.files import replacing
from tercet.predict import Predictor, Translator, load_predictor
from tercet.runs import hardware

OPTIONS = {  # that each kind of model takes
    "image": [],
    "text": ["beam_size", "length_penalty", "n_best", "source", "header", "sheet"],
    "table": ["sheet", "decimal", "day_first", "keep"],
}


def parse(args: list[str]) -> argparse.Namespace:
    parser = parser_for("predict")
    add = parser.add_argument
    yes_or_no: dict[str, Any] = {"type": yaml.safe_load, "choices": [True, False]}
    add("--ckpt_path", type=Path, required=True, help="A checkpoint, such as runs/churn/best.ckpt.")
    add("--input", required=True, help="A table, an image, a folder of images, a text file, or - for standard input.")
    add("--output", type=Path, help="Where to write. Default: standard output.")
    add("--beam_size", "--model.beam_size", type=int, help="Translation: 1 is greedy. Default: the run's.")
    add("--length_penalty", "--model.length_penalty", type=float, help="Translation. Default: the run's.")
    add("--n_best", type=int, help="Translation: write this many lines of: input line, score, translation.")
    add("--data.source", dest="source", help="Translation: the column of a spreadsheet. Default: the first with text.")
    add("--data.header", dest="header", help="Translation: whether a spreadsheet has one.", **yes_or_no)
    add("--keep", nargs="+", metavar="COLUMN", help="Tables: columns to copy into the output, beside the ids.")
    add("--data.sheet", dest="sheet", help="The sheet of a workbook.")
    add("--data.decimal", dest="decimal", choices=["point", "comma"], help="Tables: the decimal mark.")
    add("--data.day_first", dest="day_first", help="Tables: the date order.", **yes_or_no)
    add("--config", help="The YAML that names the model's class, if it is your own.")
    add("--threads", type=int, help="CPU threads. Default: the cores that are idle.")
    add("--trainer.accelerator", dest="accelerator", default="auto", help="cpu, gpu or auto.")
    add("--trainer.devices", "--trainer.strategy", "--trainer.num_nodes", dest="scale", help="One process does all.")
    return parser.parse_args(args)


def run_predict(args: list[str]) -> None:
    options = parse(args)
    if int(os.environ.get("RANK", 0)):  # under torchrun, the first process answers for all
        return
    if options.config:
        import_model_class(recipes.find(options.config))
    hardware.use_threads(options.threads)
    predictor = load_predictor(options.ckpt_path, options.accelerator)
    kind = predictor.model.spec.kind
    foreign = given(options, [flag for flags in OPTIONS.values() for flag in flags if flag not in OPTIONS[kind]])
    require(not foreign, f"{listing(foreign)} is not for a model of {kind} data.")
    with ExitStack() as stack:
        output = stack.enter_context(open_output(options)) if options.output else sys.stdout.buffer
        if not isinstance(predictor, Translator):
            tabulate(predictor, options, output)
        elif options.source or Path(options.input).suffix.lower() in {*WORKBOOKS, ".csv", ".tsv"}:
            translate_column(predictor, options, output)
        else:
            translate(predictor, options, output)
    if options.output:
        say(f"Wrote {options.output}")


def given(options: argparse.Namespace, flags: list[str]) -> dict[str, Any]:
    return {flag: getattr(options, flag) for flag in flags if getattr(options, flag) is not None}


def separator(output: Path | None) -> str:
    return "\t" if output and output.suffix.lower() == ".tsv" else ","


def import_model_class(config: Path) -> None:
    """The user's own YAML may name code. A checkpoint may not."""
    sys.path.append(str(Path.cwd()))
    name = yaml.safe_load(config.read_text(encoding="utf-8")).get("model", {}).get("class_path", "")
    import_module(name.rpartition(".")[0] or "tercet.models")


def open_output(options: argparse.Namespace) -> AbstractContextManager[IO[bytes]]:
    output = options.output
    for source in (Path(options.input), options.ckpt_path):
        require(
            not (output.exists() and source.exists() and output.samefile(source)), f"--output would replace {source}."
        )
    require(not output.is_dir(), f"--output must be a file, and {output} is a folder.")
    require(output.suffix.lower() not in {*WORKBOOKS, ".parquet", ".ckpt"}, "--output is text: name it .csv or .tsv.")
    return output.open("wb") if output.is_char_device() or output.is_fifo() else replacing(output.resolve())


def tabulate(predictor: Predictor, options: argparse.Namespace, output: IO[bytes]) -> None:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "standard input") if options.input == "-" else Path(options.input)
        if options.input == "-":
            with path.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        for index, chunk in enumerate(predictor.chunks(path, **given(options, OPTIONS["table"]))):
            write_csv(chunk, output, header=index == 0, separator=separator(options.output))


def translate_column(translator: Translator, options: argparse.Namespace, output: IO[bytes]) -> None:
    """Write the spreadsheet's rows again, each with its translation."""
    require(not options.n_best, "--n_best takes a text file with a sentence on each line.")
    cells, chosen, has_header = read_sentence_columns(
        Path(options.input), [options.source], options.header, options.sheet
    )
    require(chosen, f"{options.input} has no column of sentences.")
    place = "under the header" if has_header else "that starts with"
    say(f"Translating the column {place} {chosen[0]!r}. --data.source and --data.header can correct that.")
    decoding = given(options, ["beam_size", "length_penalty"])
    translations = translator.predict(cells[chosen[0]].tolist(), **decoding)
    cells.insert(cells.shape[1], "prediction", translations, allow_duplicates=True)
    write_csv(cells, output, has_header, separator(options.output))


def translate(translator: Translator, options: argparse.Namespace, output: IO[bytes]) -> None:
    done = 0
    for lines in arriving_lines(sys.stdin.buffer) if options.input == "-" else file_lines(Path(options.input)):
        found = translator.n_best(
            lines, 1 if options.n_best is None else options.n_best, options.beam_size, options.length_penalty
        )
        for number, translations in enumerate(found, start=done + 1):
            for text, score in translations:
                output.write((f"{number}\t{score:.4f}\t{text}\n" if options.n_best else f"{text}\n").encode())
        output.flush()
        done += len(lines)


def file_lines(path: Path) -> Iterator[list[str]]:
    lines = read_lines(path)
    return (lines[start : start + 5000] for start in range(0, len(lines), 5000))


def arriving_lines(stream: Any) -> Iterator[list[str]]:
    """All the whole lines that are waiting: one at a terminal, hundreds from a pipe."""
    if stream.isatty():
        say("Type a sentence and press Enter. Ctrl-D ends.")
    rest = b""
    while received := stream.read1(1 << 18):
        *lines, rest = (rest + received).split(b"\n")
        yield [line.decode(errors="replace") for line in lines]
    if rest:
        yield [rest.decode(errors="replace")]
