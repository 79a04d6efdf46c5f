"""The contents of report.html, and their rendering."""

import base64
from dataclasses import dataclass

from sre import __version__
from sre.reporting.text_tables import Table


@dataclass(frozen=True)
class Picture:
    title: str
    svg: bytes
    caption: str = ""

    @property
    def uri(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    detail: str


@dataclass(frozen=True)
class Stage:
    title: str
    seconds: float


@dataclass(frozen=True)
class Analysis:
    """A closer look at one system, over all trials."""

    score_plots: list[Picture]
    duration_plots: list[Picture]
    trial_tables: list[Table]
    speaker_tables: list[Table]
    eer_threshold: float


@dataclass(frozen=True)
class Report:
    paper: str
    experiment: str
    set_name: str
    featured: str  # the system that the headlines and the analysis describe
    point_name: str
    notices: list[str]
    headlines: list[Headline]
    our_tables: list[Table]
    paper_tables: list[Table]
    full_tables: list[Table]
    colours: dict[str, str]
    det_plots: list[Picture]
    analysis: Analysis | None
    vad_plots: list[Picture]
    setup_tables: list[Table]
    stages: list[Stage]


def render(report: Report) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sre.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(vars(report), version=__version__)
