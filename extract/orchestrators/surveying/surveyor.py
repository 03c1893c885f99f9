"""The evaluations that a build makes. Each depends only on the files that it reports."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from ...dbt.project import Project
from ...python.evaluator import MAX_STEPS, Evaluator
from ...python.text import Place, shown
from ..airflow.library import Airflow
from ..clients.alchemy import Alchemy
from ..clients.bigquery import BigQuery
from ..clients.databases import Databases
from ..dagster.library import Dagster
from ..entries import SCRIPT, SPARK
from ..spark.library import Spark
from ..survey import Findings, Survey
from ..templates.library import Jinja
from . import unreached


class Surveyor:
    def __init__(self, ev: Evaluator, projects: Sequence[Project], tool: str, first: str) -> None:
        self._survey = survey = Survey(ev, projects, PurePosixPath(first).stem.lower())
        self._tool = tool
        self._airflow, self._dagster = Airflow(survey), Dagster(survey)
        self._spark = Spark(survey, is_job=tool == SPARK)
        survey.ev.libraries += [self._airflow, self._dagster, self._spark]
        survey.ev.libraries += [Jinja(survey), Alchemy(survey), BigQuery(survey), Databases(survey)]

    def entries(self, entries: Sequence[str], dag_files: Collection[str]) -> Findings:
        """Evaluate files as their tool loads them, and then the work of each task."""
        ev, self._survey.dag_files = self._survey.ev, dag_files
        for file in entries:
            ev.place = Place(file, 1)
            with ev.guarded(MAX_STEPS):
                if file.endswith((".yaml", ".yml")):
                    self._dagster.load_components(file)
                else:
                    ev.load(file, "__main__" if self._tool in (SPARK, SCRIPT) else "")
        for library in (self._airflow, self._dagster, self._spark):
            library.finish()
        found = self._findings()
        found.sites = sorted(
            place
            for file in ev.read
            if file.endswith((".py", ".ipynb"))
            for place in unreached.sites(ev.files, file)
        )
        found.visited = sorted(ev.visited.intersection(found.sites))
        return found

    def missed(self, file: str, places: Sequence[Place]) -> Findings:
        """Return the SQL of calls that no entry reached. It belongs to no task."""
        survey, missed = self._survey, set(places)
        with survey.ev.guarded(MAX_STEPS):
            survey.ev.load(file)
        unreached.explore(survey, file, missed)
        self._spark.finish()
        found = self._findings()
        found.rows, found.sync_starts = [], []  # No task is known to do any of this.
        found.sql = [sql for sql in found.sql if missed.intersection(sql.calls)]
        for sql in found.sql:
            sql.tasks = []
        found.gaps = [gap for gap in found.gaps if gap[0] in missed]
        return found

    def _findings(self) -> Findings:
        survey, ev = self._survey, self._survey.ev
        found = survey.found
        found.sql = [sql for sql in found.sql if id(sql) not in survey.withdrawn]
        found.gaps = [(place, cause, shown(reason)) for place, cause, reason in ev.gaps]
        found.read = {file: ev.files.digest(file) for file in sorted(ev.read)}
        return found
