"""Schedules and sensors, and the jobs that they start."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...python import formatting
from ...python.text import has_hole, is_known_text
from ...python.values import PASS, Call, Unknown, flattened
from .. import causes
from . import assets, selections
from .assets import Assets, Key, task_of
from .graphs import Job, Node, decorating
from .selections import Chosen

if TYPE_CHECKING:
    from .library import Dagster

_SENSORS = (
    "sensor",
    "asset_sensor",
    "multi_asset_sensor",
    "run_status_sensor",
    "run_failure_sensor",
)
_TARGETS = ("job", "jobs", "job_name", "request_job", "request_jobs", "target", "asset_selection")


class Starters:
    def __init__(self, dagster: Dagster) -> None:
        self._dagster = dagster
        self._survey = dagster.survey
        # Each that has a function, as its kind, its name and that function.
        self._functions: list[tuple[str, str, Any]] = []
        self._starting: tuple[str, str] | None = None

    def call(self, name: str, call: Call) -> Any:
        if name in (*_SENSORS, "schedule"):
            kind = "schedule" if name == "schedule" else "sensor"
            return decorating(call, lambda function: self.add(kind, call, function))
        if name == "ScheduleDefinition":
            return self.add("schedule", call, call.get(None, "execution_fn"), call.get(0, "name"))
        if name == "SensorDefinition":
            return self.add("sensor", call, call.get(None, "evaluation_fn"), call.get(0, "name"))
        if name == "build_schedule_from_partitioned_job":
            return self.add(
                "schedule", Call([], call.kwargs | {"job": call.get(0, "job")}, call.place)
            )
        if name == "RunRequest" and self._starting:
            for job in flattened(call.get(None, "job_name")):
                if isinstance(job, str) and not has_hole(job):
                    self._survey.add("started_by", job, *self._starting)
                else:
                    self._survey.gap(
                        causes.UNKNOWN_TASKS, "the job that this request starts is not known"
                    )
        return PASS

    def add(self, kind: str, call: Call, function: Any = None, name: Any = None) -> Any:
        survey, ev = self._survey, self._survey.ev
        targets = flattened([call.get(None, key) for key in _TARGETS])
        jobs = [
            t.name if isinstance(t, Job | Node) else t for t in targets if isinstance(t, Job | Node)
        ]
        jobs += flattened(call.get(None, "job_name"))
        name = (
            name
            or call.get(None, "name")
            or (ev.attribute(function, "__name__") if function else None)
        )
        name = str(formatting.as_text(ev, name or f"{jobs[0] if jobs else 'assets'}_{kind}"))
        chosen = [t for t in targets if isinstance(t, Chosen | Assets | Key)]
        if chosen and not jobs:
            jobs = [self._dagster.asset_job(name, selections.selection_of(survey, chosen)).name]
        # `@asset_sensor` and `@schedule` take what they wait for first.
        first = call.get(0) if function and call.get(0) is not function else None
        watched = call.get(None, "asset_key", "monitored_assets")
        if kind == "sensor" and not watched and not isinstance(first, str):
            watched = first
        crons = call.get(None, "cron_schedule", default=first if kind == "schedule" else None)
        for job in map(str, jobs):
            survey.add("started_by", job, kind, name)
            for cron in filter(is_known_text, flattened(crons)):
                survey.add("started_by", job, "cron", cron)
            for key in assets.paths_of(flattened(watched)):
                survey.add("outlet", task_of(key), task_of(key))
                survey.add("scheduled_on", job, task_of(key))
        if function:
            self._functions.append((kind, name, function))
        return Unknown(name)

    def finish(self) -> None:
        for kind, name, function in list(self._functions):
            self._starting = kind, name
            self._dagster.run(function)
        self._starting = None
