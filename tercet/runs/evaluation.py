"""Scoring a checkpoint on held-out rows."""

from pathlib import Path
from typing import Any

from tercet.console import say
from tercet.datamodules import DataModule, TranslationData
from tercet.errors import UserError, require
from tercet.models import Network, Seq2Seq
from tercet.models.base import Outputs, Scores
from tercet.runs.baselines import score_baselines
from tercet.runs.checkpoint import Checkpoint
from tercet.runs.evidence import gather_evidence
from tercet.runs.experiment import Experiment
from tercet.runs.folder import RunFolder, read_json, write_json
from tercet.runs.intervals import with_intervals
from tercet.runs.probes import sample_rows
from tercet.runs.reliance import column_reliance


def evaluate(experiment: Experiment, split: str) -> tuple[Scores, RunFolder | None] | None:
    """The scores, and the folder that they were saved in, if any. Of several processes, the first returns them."""
    checkpoint, model, data = experiment.checkpoint, experiment.model, experiment.datamodule
    assert checkpoint
    trainer = experiment.make_trainer([])
    checkpoint.load_weights(model)
    changed = experiment.load_data()
    sample_rows(data, experiment.config.samples)
    (trainer.test if split == "test" else trainer.validate)(model, datamodule=data, verbose=False)
    if not trainer.is_global_zero:
        return None

    scores = in_full(model.scores, model, data, split)
    if changed and (seen := data.examples.count_repeats(data.splits["test"])):
        say(f"Take care: {seen:,} of these rows, or their relatives, are in the data that the run was trained on.")
    if split == "test" and data.kind == "table" and "train" not in changed:
        scores["baselines"] = score_baselines(data, split)
    folder = RunFolder(Path(experiment.config.run_dir or checkpoint.path.parent))
    is_home = folder.belongs_to(checkpoint.run["id"])
    if not experiment.config.run_dir and (changed or not is_home):
        say("Nothing is saved, as this is not the run's own folder or data. For a report, add --run_dir NEW_FOLDER.")
        return scores, None
    try:
        with folder.locked():
            if experiment.config.run_dir and not is_home:
                require(folder.is_empty(), f"{folder.path} is not empty. Choose another --run_dir.")
                folder.write_config(checkpoint.run["settings"], checkpoint.run["id"])
                folder.metrics.write_text(checkpoint.run["metrics"], encoding="utf-8")
            save_evaluation(experiment, folder, checkpoint, split, scores, {})
    except UserError as error:  # the scores are still worth having
        if experiment.config.run_dir:
            raise
        say(f"Nothing is saved. {error}")
        return scores, None
    return scores, folder


def in_full(scores: Scores, model: Network, data: DataModule, split: str) -> Scores:
    """With what is worked out only once, for people to read."""
    scores = with_intervals(scores, model.outputs)
    if isinstance(model, Seq2Seq) and isinstance(data, TranslationData):
        return scores | {"beam_size": model.beam_size, "examples": sample_translations(model.outputs, data)}
    reliance = column_reliance(model, data, split)
    return scores | {"reliance": reliance} if reliance else scores


def sample_translations(outputs: Outputs, data: TranslationData) -> list[dict[str, str]]:
    """Evenly spaced, and so neither the best nor the worst."""
    every = max(len(outputs["rows"]) // 12, 1)
    rows, tokens = (outputs[key][::every][:12].tolist() for key in ("rows", "translations"))
    return [
        {"source": source, "reference": references[0], "translation": translation}
        for source, references, translation in zip(
            data.examples.inputs.iloc[rows], data.references(rows), data.decode(tokens)
        )
    ]


def save_evaluation(
    experiment: Experiment,
    folder: RunFolder,
    checkpoint: Checkpoint,
    split: str,
    scores: Scores,
    summary: dict[str, Any],
) -> None:
    run, model, data = checkpoint.run, experiment.model, experiment.datamodule
    source = {"checkpoint": checkpoint.path.name, "epoch": run["epochs"] - 1}
    results = {"run": run["id"], "fit_seconds": run["seconds"]} | read_json(folder.results) | summary
    evidence = gather_evidence(model, data, split, experiment.config.samples, list(scores.get("reliance", {})))
    write_json(folder.details, {"name": run["name"], **evidence})
    write_json(folder.results, results | {split: scores | source}, indent=2)
