"""Choosing the folder that a run writes to, without ever losing work that is in it."""

from contextlib import ExitStack
from pathlib import Path

from tercet.console import command_line
from tercet.errors import require
from tercet.files import write
from tercet.runs.checkpoint import Checkpoint
from tercet.runs.folder import RunFolder
from tercet.runs.recorder import Record


def claim_folder(checkpoint: Checkpoint | None, wanted: str | None, record: Record, held: ExitStack) -> RunFolder:
    """The folder stays locked until `held` closes."""
    home = RunFolder(checkpoint.path.parent) if checkpoint else None
    if home and not home.belongs_to(record.id) and not home.is_empty(but_for=("last.ckpt", "best.ckpt")):
        home = None  # the checkpoint was copied in among other files
    folder = RunFolder(Path(wanted)) if wanted else home or RunFolder.fresh(record.name)
    held.enter_context(folder.locked())
    if not (checkpoint and home and home.path.samefile(folder.path)):
        resume = f", or resume it with: {command_line('fit', '--ckpt_path', folder.last)}"
        ending = resume if folder.last.exists() else "."
        require(folder.is_empty(), f"{folder.path} is not empty. Choose another --run_dir{ending}")
    elif folder.last.exists():
        latest = Checkpoint.read(folder.last).run
        require(
            (latest["id"], latest["epochs"]) == (record.id, record.epochs),
            f"Going on from {checkpoint.path} would overwrite the later work in {folder.last}.\n"
            "Resume that file, or add --run_dir with a new folder.",
        )
    if checkpoint and record.epochs:
        bring_along(checkpoint, folder, record)
    return folder


def bring_along(checkpoint: Checkpoint, folder: RunFolder, record: Record) -> None:
    """Give `folder` both checkpoints. If the run's best was left behind, the choice starts again from here."""
    beside = RunFolder(checkpoint.path.parent).best
    best = Checkpoint.read(beside).run if beside.exists() else {}
    if folder.best.exists():
        require(best["id"] == record.id, f"{folder.best} is of another run. Add --run_dir with a new folder.")
    else:
        has_best = (best.get("id"), best.get("best_epoch")) == (record.id, record.best_epoch)
        write(folder.best, (beside if has_best else checkpoint.path).read_bytes())
        if not has_best and record.best_epoch != record.epochs - 1:
            record.best_epoch, record.best_merit = None, Record.best_merit
    if not folder.last.exists():
        write(folder.last, checkpoint.path.read_bytes())
