"""Starting a run, or going on with one."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from lightning import Callback

from tercet.console import SPLITS, command_line
from tercet.errors import Stopped, require
from tercet.runs.checkpoint import Checkpoint
from tercet.runs.claiming import claim_folder
from tercet.runs.evaluation import in_full, save_evaluation
from tercet.runs.experiment import Experiment
from tercet.runs.folder import RunFolder
from tercet.runs.probes import sample_rows
from tercet.runs.progress import progress_callback
from tercet.runs.recorder import Record, Recorder


def fit(experiment: Experiment) -> RunFolder | None:
    """Train, then score the best epoch on the validation rows. Of several processes, the first returns the folder."""
    checkpoint = experiment.checkpoint
    name = experiment.configs[0].stem if experiment.configs else "run"
    record = Record(**checkpoint.run) if checkpoint else Record({}, name)
    recorder = Recorder(RunFolder(Path()), record)  # the folder is claimed once the data is known to be good
    callbacks: list[Callback] = [recorder]
    if experiment.config.trainer.enable_progress_bar is not False:
        callbacks.append(progress_callback(recorder))
    trainer = experiment.make_trainer(callbacks)

    recorder.start_clock()
    experiment.load_data()
    experiment.model.adapt_to(experiment.datamodule.spec)
    sample_rows(experiment.datamodule, experiment.config.samples)
    plan_epochs(experiment, record)
    record.settings = experiment.settings()

    with ExitStack() as held:
        if trainer.is_global_zero:
            recorder.folder = claim_folder(checkpoint, experiment.config.run_dir, record, held)
        if reason := why_finished(experiment, record):
            experiment.say(f"This run is finished: {reason}")
        else:
            train(experiment, recorder)
        if not trainer.is_global_zero:
            return None
        recorder.rewrite_files()
        if not recorder.folder.results.exists():
            score_best(experiment, recorder.folder, record)
    return recorder.folder


def train(experiment: Experiment, recorder: Recorder) -> None:
    trainer, folder, record = experiment.trainer, recorder.folder, recorder.record
    require(record.whole, "This checkpoint was saved in the middle of an epoch, so it cannot be resumed.")
    announce(experiment, folder, record)
    if trainer.is_global_zero:
        remove_stale_results(folder)
    resumed = experiment.checkpoint.path if experiment.checkpoint and record.epochs else None
    try:
        trainer.fit(experiment.model, datamodule=experiment.datamodule, ckpt_path=resumed)
    except Stopped as stop:
        # Until its first epoch is saved, an extension is not in the checkpoint.
        extension = ["--trainer.max_epochs", trainer.max_epochs] if record.epochs in experiment.model.restarts else []
        command = command_line("fit", "--ckpt_path", folder.last, *extension, *experiment.vouching(folder))
        stop.add_note(f"Resume with: {command}" if folder.last.exists() else "Nothing had been saved yet.")
        raise
    record.seconds = recorder.seconds()


def plan_epochs(experiment: Experiment, record: Record) -> None:
    """A new run may leave their number to the data. Epochs added to an old one get a cycle of the schedule."""
    config, trainer, model = experiment.config, experiment.trainer, experiment.model
    wanted = config.trainer.max_epochs
    require(wanted != 0, "--trainer.max_epochs must be at least 1.")
    if not experiment.checkpoint:
        if wanted is None and trainer.max_steps < 0:
            trainer.fit_loop.max_epochs = config.trainer.max_epochs = experiment.datamodule.suggested_epochs()
    elif wanted != (planned := record.settings["trainer"].get("max_epochs")):
        require(
            (wanted or 0) > (planned or 0) > 0,
            f"--trainer.max_epochs can only grow on resume: the run has {planned}, and this asks for {wanted}.",
        )
        model.restarts = model.hparams["restarts"] = config.model.init_args.restarts = [*model.restarts, planned]


def why_finished(experiment: Experiment, record: Record) -> str | None:
    trainer, checkpoint = experiment.trainer, experiment.checkpoint
    if record.is_out_of_patience(experiment.model.patience):
        return "it stopped early. To go on, give a larger --model.patience."
    if record.epochs == trainer.max_epochs:
        return f"it has had its {record.epochs} epochs. To go on, give a larger --trainer.max_epochs."
    if checkpoint and checkpoint.content["global_step"] == trainer.max_steps:
        return f"it has had its {trainer.max_steps} steps."
    return None


def announce(experiment: Experiment, folder: RunFolder, record: Record) -> None:
    data, trainer = experiment.datamodule, experiment.trainer
    sizes = ", ".join(f"{len(rows):,} {SPLITS[name]}" for name, rows in data.splits.items())
    parameters = sum(parameter.numel() for parameter in experiment.model.parameters())
    device = f"CPU, {experiment.config.threads} thread(s)" if experiment.accelerator == "cpu" else "GPU"
    start = f"Resuming after epoch {record.epochs}" if record.epochs else "Training"
    processes = f", {trainer.world_size} processes" if trainer.world_size > 1 else ""
    experiment.say("\n".join([*data.notes(), f"Rows: {sizes}."]))
    experiment.say(
        f"{start}: {type(experiment.model).__name__}, {parameters:,} parameters, {device}{processes}, in {folder.path}"
    )


def remove_stale_results(folder: RunFolder) -> None:
    """They would describe a model that is about to be replaced."""
    if folder.results.exists():
        shutil.rmtree(folder.path / "figures", ignore_errors=True)
        for path in (folder.details, folder.path / "report.html", folder.results):
            path.unlink(missing_ok=True)


def score_best(experiment: Experiment, folder: RunFolder, record: Record) -> None:
    model, data, best = experiment.model, experiment.datamodule, Checkpoint.read(folder.best)
    best.load_weights(model)
    data.trainer = None  # this process scores alone
    data.move_to(experiment.trainer.strategy.root_device)
    scores = in_full(model.to(data.device).evaluate(data.batches("val"), data), model, data, "val")
    summary = {"fit_seconds": round(record.seconds, 3), "epochs": record.epochs, "best_epoch": best.run["epochs"] - 1}
    save_evaluation(experiment, folder, best, "val", scores, summary)
