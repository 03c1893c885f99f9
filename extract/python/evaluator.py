"""The state of one evaluation, and the few operations that libraries use."""

from __future__ import annotations

import ast
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..facts import Cause
from . import causes, expressions, objects, standard, statements
from .files import Files, absolute
from .text import Place, Text, TooMuch
from .values import PASS, Call, Function, Library, Module, Scope, Unknown
from .variables import Variables

MAX_STEPS = 1_000_000
# For a function that runs later, such as a task's.
MAX_BODY_STEPS = 100_000
MAX_TOTAL_STEPS = 5_000_000


class Evaluator:
    def __init__(self, files: Files, variables: Variables | None = None) -> None:
        self.files = files
        self.variables = variables or Variables({})
        self.libraries: list[Library] = [standard.Standard(self)]
        self.modules: dict[str, Module] = {}
        # The files whose top level is being evaluated, the importer before the imported.
        self.loading: list[str] = []
        self.place = Place("", 1)
        self.gaps: dict[tuple[Place, Cause, str], None] = {}
        # The files whose text the outcome depends on, and the calls that were evaluated.
        self.read: set[str] = set()
        self.visited: set[Place] = set()
        self.functions: list[Function] = []
        self.active: Counter[ast.AST] = Counter()
        # How many conditions that are not known guard the code being evaluated.
        self.doubt = 0
        # Libraries count here each task that they define, so that a loop can tell if it did.
        self.definitions = 0
        # How often a call or a look-up has seemed sure to raise, so that a `try` can tell.
        self.failures = 0
        # Whether this is code that runs with a task, and not when its file is loaded.
        self.is_running = False
        self.steps = 0
        self._limit = MAX_STEPS

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > self._limit:
            raise TooMuch("it takes more steps than the limit allows")

    def gap(self, cause: Cause, reason: str, place: Place | None = None) -> None:
        self.gaps[place or self.place, cause, reason] = None

    @contextmanager
    def guarded(self, steps: int = MAX_BODY_STEPS) -> Iterator[None]:
        """Turn a passed limit, or code that we mistake, into a gap."""
        limit, doubt = self._limit, self.doubt
        self._limit = min(self.steps + steps, MAX_TOTAL_STEPS)
        try:
            yield
        except TooMuch as error:
            self.gap(causes.PAST_LIMIT, f"evaluation stops here: {error}")
        except RecursionError:
            self.gap(causes.PAST_LIMIT, "evaluation stops here: it nests too deeply")
        except Exception as error:
            # The message might quote a value.
            self.gap(causes.NOT_FOLLOWED, f"evaluation stops here ({type(error).__name__})")
        finally:
            self._limit, self.doubt = limit, doubt

    def load(self, path: str, name: str = "") -> Module:
        """Evaluate a file or a package, once."""
        file = self.files.code_of(path)
        key = file or path
        if key not in self.modules:
            is_package = not file or file.endswith("/__init__.py")
            scope = Scope(file or posixpath.join(path, "__init__.py"))
            scope.names["__file__"] = absolute(scope.file)
            scope.names["__name__"] = name or path.removesuffix(".py").replace("/", ".")
            self.modules[key] = Module(scope, posixpath.dirname(scope.file) if is_package else None)
            if file:
                self.loading.append(file)
                try:
                    self.run_file(file, scope)
                finally:
                    self.loading.pop()
        return self.modules[key]

    def run_file(self, file: str, scope: Scope) -> None:
        self.read.add(file)
        body, problems = self.files.tree(file)
        for line, problem in problems:
            self.gap(causes.BAD_PYTHON, f"this is not valid Python: {problem}", Place(file, line))
        place = self.place
        for statement in body:
            # A `raise` that seems certain may rest on a default that the deployment overrides.
            statements.run(self, [statement], scope)
        self.place = place

    def text_of(self, file: str) -> Text | None:
        if file in self.files.files:
            self.read.add(file)
        return self.files.text(file)

    def variable(self, name: Any, default: Any = None) -> Any:
        return self.variables.get(name, default, self.place)

    def value(self, node: ast.expr, scope: Scope) -> Any:
        return expressions.evaluate(self, node, scope)

    def attribute(self, value: Any, name: str) -> Any:
        return objects.attribute(self, value, name)

    def call(self, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self.apply(callee, Call(list(args), kwargs, self.place))

    def apply(self, callee: Any, call: Call) -> Any:
        return objects.apply(self, callee, call)

    def run_later(
        self, function: Any, call: Call, given: Callable[[str], Any] | None = None
    ) -> Any:
        """Evaluate the body of a task. `given` may supply a parameter that `call` does not."""
        target = objects.function_of(function)
        if target and given:
            taken = len(call.args) + len(getattr(function, "args", ()))
            for parameter in target.parameters[taken:]:
                if parameter.arg not in call.kwargs and (value := given(parameter.arg)) is not PASS:
                    call.kwargs[parameter.arg] = value
        was_running, self.is_running = self.is_running, True
        result: Any = Unknown()
        with self.guarded():
            result = self.apply(function, call)
        self.is_running = was_running
        return result
