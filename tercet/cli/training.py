"""tercet fit, validate and test"""

from tercet.console import command_line, print_table, say
from tercet.models.base import Scores
from tercet.reports import write_report
from tercet.reports.wording import score_table
from tercet.runs import evaluation, fitting
from tercet.runs.experiment import Experiment
from tercet.runs.folder import RunFolder, read_json


def run_fit(args: list[str]) -> None:
    experiment = Experiment("fit", args)
    if folder := fitting.fit(experiment):
        results = read_json(folder.results)
        if "best_epoch" in results:
            best = results["best_epoch"] + 1
            say(f"Trained for {results['fit_seconds']:.1f} s. Best epoch: {best} of {results['epochs']}.")
        show(experiment, "val" if "val" in results else "test", results.get("val") or results["test"], folder)


def run_validate(args: list[str]) -> None:
    score(Experiment("validate", args), "val")


def run_test(args: list[str]) -> None:
    score(Experiment("test", args), "test")


def score(experiment: Experiment, split: str) -> None:
    if outcome := evaluation.evaluate(experiment, split):
        show(experiment, split, *outcome)


def show(experiment: Experiment, split: str, scores: Scores, folder: RunFolder | None) -> None:
    headers, rows, remarks = score_table(split, scores)
    print_table(rows, headers)
    for remark in filter(None, [*remarks, experiment.datamodule.caveat()]):
        print(remark, flush=True)
    for example in scores.get("examples", [])[::4]:
        print("\n{source}\n  got:    {translation}\n  wanted: {reference}".format(**example), flush=True)
    if folder:
        say(f"Report: {write_report(folder.path)}")
    trained = folder.best if folder and experiment.command == "fit" else getattr(experiment.checkpoint, "path", None)
    example = {"table": "new.csv", "image": "pictures/", "text": "sentences.txt"}[experiment.datamodule.kind]
    command, *flags = ["test"] if split == "val" else ["predict", "--input", example]
    say(f"Next: {command_line(command, '--ckpt_path', trained, *flags, *experiment.vouching(folder))}")
