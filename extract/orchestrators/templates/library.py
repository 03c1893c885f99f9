"""Templates that the code renders itself, with Jinja's `Template` or an `Environment`."""

from typing import Any

from ...python import operators
from ...python.standard import Record
from ...python.values import PASS, Call, Library, Native, Unknown, flattened, one_of
from .. import causes, sql_text
from ..survey import Survey


class Jinja(Library):
    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def call(self, callee: Unknown, call: Call) -> Any:
        if callee.package != "jinja2" or "()" in callee.path:
            return PASS
        if callee.last == "Template":
            return self._template(call.get(0, "source"), Record(), is_file=False)
        if not callee.last.endswith("Environment"):
            return PASS
        loader = call.get(None, "loader")
        made = loader.call if isinstance(loader, Unknown) else None
        folders = flattened(made.get(0, "searchpath")) if made else []
        environment = Record(filters={}, globals={}, folders=folders)
        environment.attributes |= {
            "from_string": Native(lambda c: self._template(c.get(0, "source"), environment, False)),
            "get_template": Native(lambda c: self._template(c.get(0, "name"), environment, True)),
        }
        return environment

    def _template(self, written: Any, environment: Record, is_file: bool) -> Record:
        survey, near, shared = self._survey, self._survey.ev.place.file, environment.attributes

        def rendered(source: Any, call: Call) -> Any:
            from .renderer import Renderer

            layers = shared.get("globals"), call.get(0), call.kwargs
            names = {k: v for layer in layers if isinstance(layer, dict) for k, v in layer.items()}
            renderer = Renderer(survey.ev, names, shared.get("filters"), shared.get("folders", []))
            text = renderer.file(source, near) if is_file and isinstance(source, str) else source
            if not isinstance(text, str):
                return Unknown()
            found = renderer.render(text)
            for reason in renderer.doubts if any(map(sql_text.is_sql, found)) else ():
                survey.gap(causes.TEMPLATE, reason, call.place)
            return one_of(list(found))

        return Record(render=Native(lambda c: operators.spread(lambda s: rendered(s, c), written)))
