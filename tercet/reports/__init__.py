"""Pages drawn from what a run's or a study's folder holds. Nothing here needs the model, the data or torch."""

from pathlib import Path

from tercet.errors import require


def write_report(folder: Path, also_as: str | None = None) -> Path:
    """Write report.html and figures/, and return the path of the first. `also_as` is a second format of figure."""
    from tercet.reports.page import write_page
    from tercet.reports.run import run_page
    from tercet.reports.study import study_page

    is_study = (folder / "study.json").exists()
    finished = folder / ("results.csv" if is_study else "details.json")
    require(finished.exists(), f"{folder} is not the folder of a finished run or study: it has no {finished.name}.")
    return write_page(folder, study_page if is_study else run_page, also_as)
