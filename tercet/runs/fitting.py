"""Starting a run, or going on with one."""

import shutil
import time
from contextlib import ExitStack
from pathlib import Path

from tercet.console import command_line
from tercet.datamodules.splits import TITLES
from tercet.errors import Stopped, require
from tercet.files import write
from tercet.runs.checkpoint import Checkpoint
from tercet.runs.evaluation import save_evaluation
from tercet.runs.experiment import Experiment
from tercet.runs.folder import RunFolder
from tercet.runs.probes import sample_rows
from tercet.runs.progress import progress_callback
from tercet.runs.recorder import Record, Recorder


def fit(experiment: Experiment) -> RunFolder | None:
    """Train, then score the best epoch on the validation rows. Of several processes, the first returns the folder."""
    checkpoint, model, data = experiment.checkpoint, experiment.model, experiment.datamodule
    name = experiment.configs[0].stem if experiment.configs else "run"
    record = Record(**checkpoint.run) if checkpoint else Record({}, name)
    recorder = Recorder(RunFolder(Path()), record)  # the folder is claimed once the data is known to be good
    shows_progress = experiment.config.trainer.enable_progress_bar is not False
    trainer = experiment.make_trainer([recorder, *[progress_callback(recorder)] * shows_progress])

    recorder.started = time.perf_counter() - record.seconds
    experiment.load_data()
    model.adapt_to(data.spec)
    sample_rows(data, experiment.config.samples)
    is_extended = checkpoint is not None and extend(experiment, record)
    if not checkpoint and experiment.config.trainer.max_epochs is None and trainer.max_steps < 0:
        trainer.fit_loop.max_epochs = experiment.config.trainer.max_epochs = data.suggested_epochs()
    require(trainer.max_epochs != 0, "--trainer.max_epochs must be at least 1.")
    record.settings = experiment.settings()

    with ExitStack() as held:
        if trainer.is_global_zero:
            recorder.folder = claim_folder(experiment, record, held)
        folder = recorder.folder
        if reason := why_finished(experiment, record):
            experiment.say(f"This run is finished: {reason}")
            if trainer.is_global_zero:
                recorder.rewrite_files()
        else:
            require(record.whole, "This checkpoint was saved in the middle of an epoch, so it cannot be resumed.")
            announce(experiment, folder, record)
            if trainer.is_global_zero:
                remove_stale_results(folder)
            try:
                trainer.fit(model, datamodule=data, ckpt_path=checkpoint.path if checkpoint and record.epochs else None)
            except Stopped as stop:
                extension = ["--trainer.max_epochs", trainer.max_epochs] * is_extended
                command = command_line("fit", "--ckpt_path", folder.last, *extension, *experiment.vouching(folder))
                stop.add_note(f"Resume with: {command}" if folder.last.exists() else "Nothing had been saved yet.")
                raise
            record.seconds = time.perf_counter() - recorder.started
        if not trainer.is_global_zero:
            return None
        if not folder.results.exists():
            score_best(experiment, folder, record)
    return folder


def extend(experiment: Experiment, record: Record) -> bool:
    """Whether more epochs are wanted than were planned. They get a cycle of the schedule of their own."""
    planned, wanted = record.settings["trainer"].get("max_epochs"), experiment.config.trainer.max_epochs
    require(
        wanted == planned or (wanted or 0) > (planned or 0) > 0,
        f"--trainer.max_epochs can only grow on resume: the run has {planned}, and this asks for {wanted}.",
    )
    if wanted != planned and experiment.model.schedule != "constant":
        experiment.model.restarts.append(planned)
        experiment.model.hparams["restarts"] = experiment.config.model.init_args.restarts = experiment.model.restarts
    return wanted != planned


def why_finished(experiment: Experiment, record: Record) -> str | None:
    trainer, checkpoint = experiment.trainer, experiment.checkpoint
    if record.is_out_of_patience(experiment.model.patience):
        return "it stopped early. To go on, give a larger --model.patience."
    if record.epochs == trainer.max_epochs:
        return f"it has had its {record.epochs} epochs. To go on, give a larger --trainer.max_epochs."
    if checkpoint and checkpoint.content["global_step"] == trainer.max_steps:
        return f"it has had its {trainer.max_steps} steps."
    return None


def claim_folder(experiment: Experiment, record: Record, held: ExitStack) -> RunFolder:
    """Lock the folder to write to, having made sure that no work in it would be lost."""
    checkpoint, wanted = experiment.checkpoint, experiment.config.run_dir
    home = RunFolder(checkpoint.path.parent) if checkpoint else None
    folder = RunFolder(Path(wanted)) if wanted else home or RunFolder.fresh(record.name)
    held.enter_context(folder.locked())
    if not (checkpoint and home and home.path.samefile(folder.path)):
        resume = f", or resume it with: {command_line('fit', '--ckpt_path', folder.last)}" * folder.last.exists()
        require(folder.is_empty(), f"{folder.path} is not empty. Choose another --run_dir{resume}")
    elif folder.last.exists() or folder.config.exists() or folder.metrics.exists():
        latest = Checkpoint.read(folder.last).run if folder.last.exists() else checkpoint.run
        require(
            (latest["id"], latest["epochs"]) == (record.id, record.epochs),
            f"Going on from {checkpoint.path} would overwrite the later work in {folder.last}.\n"
            "Resume that file, or add --run_dir with a new folder.",
        )
    if checkpoint and home and record.epochs:
        bring_along(checkpoint, home, folder, record)
    return folder


def bring_along(checkpoint: Checkpoint, home: RunFolder, folder: RunFolder, record: Record) -> None:
    """Give `folder` both checkpoints. If the run's best was left behind, the choice starts again from here."""
    best = Checkpoint.read(home.best).run if home.best.exists() else None
    is_ours = best and best["id"] == record.id
    require(is_ours or not folder.best.exists(), f"{folder.best} is of another run. Add --run_dir with a new folder.")
    if not folder.best.exists():
        has_best = best and is_ours and best["best_epoch"] == record.best_epoch
        write(folder.best, (home.best if has_best else checkpoint.path).read_bytes())
        if not has_best and record.best_epoch != record.epochs - 1:
            record.best_epoch, record.best_merit = None, Record.best_merit
    if not folder.last.exists():
        write(folder.last, checkpoint.path.read_bytes())


def announce(experiment: Experiment, folder: RunFolder, record: Record) -> None:
    data, trainer = experiment.datamodule, experiment.trainer
    sizes = ", ".join(f"{len(rows):,} {TITLES[name]}" for name, rows in data.splits.items())
    parameters = sum(parameter.numel() for parameter in experiment.model.parameters())
    device = f"CPU, {experiment.config.threads} thread(s)" if experiment.accelerator == "cpu" else "GPU"
    start = f"Resuming after epoch {record.epochs}" if record.epochs else "Training"
    processes = f", {trainer.world_size} processes" * (trainer.world_size > 1)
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
    scores = model.to(data.device).evaluate(data.batches("val"), data)
    summary = {"fit_seconds": round(record.seconds, 3), "epochs": record.epochs, "best_epoch": best.run["epochs"] - 1}
    save_evaluation(experiment, folder, best, "val", scores, summary)
