"""tercet study"""

import shlex
from pathlib import Path

from tercet import recipes
from tercet.cli import parser_for
from tercet.console import command_line, print_table, say
from tercet.errors import Stopped
from tercet.reports import write_report
from tercet.reports.wording import study_table, study_verdict
from tercet.runs.folder import RunFolder
from tercet.studies.engine import Engine, make_variants
from tercet.studies.plan import Study


def run_study(args: list[str]) -> None:
    parser = parser_for("study")
    parser.epilog = "Any other flag of fit, such as --data.path, applies to every variant."
    parser.add_argument("--config", required=True, help="A packaged study, or a YAML file.")
    parser.add_argument("--run_dir", type=Path, help="Where to write, or to resume. Default: a new folder under runs/.")
    parser.add_argument("--seeds", type=int, help="Run each variant with this many seeds.")
    parser.add_argument("--folds", type=int, help="Cross-validate over this many folds.")
    parser.add_argument("--ckpt_path", type=Path, help="Score this model, if the variants only decode differently.")
    parser.add_argument("--threads", type=int, help="CPU threads. Default: the cores that are idle.")
    parser.add_argument("--print_config", action="store_true", help="Print the study's YAML, to copy and edit.")
    options, flags = parser.parse_known_args(args)
    path = recipes.find(options.config, "study")
    study = Study.read(path)
    if options.print_config:
        print(path.read_text(encoding="utf-8"), end="")
        return
    if study.references and any(flag.startswith(("--model", "--data")) for flag in flags):
        study.about, study.references = f"As {path.stem}, but with {shlex.join(flags)}.", {}  # they may no longer hold
    if options.seeds is not None or options.folds:
        study.seeds, study.folds = options.seeds, options.folds or study.folds
    study.repeats()
    variants = make_variants(study, flags, options.ckpt_path)

    folder = RunFolder(options.run_dir) if options.run_dir else RunFolder.fresh(path.stem)
    command = command_line("study", *args, *([] if options.run_dir else ["--run_dir", folder.path]))
    with folder.locked():
        try:
            record = Engine(study, variants, folder).run(path.stem, command, options.threads)
        except Stopped as stop:
            stop.__notes__ = [f"Resume with: {command}"]
            raise
    headers, rows, caption = study_table(record)
    print_table(rows, headers)
    print(caption, study_verdict(record), sep="\n", flush=True)
    say(f"Report: {write_report(folder.path)}")
    say(f"Next: {command_line('fit', '--config', folder.path / 'best.yaml')}")
