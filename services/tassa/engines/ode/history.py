"""What one instance has done so far, read scope by scope from ODE's management services."""

from collections.abc import Iterator, Mapping

from tassa.bpel.model.activities import Invoke, Scope
from tassa.bpel.model.declarations import WHOLE, Variable
from tassa.engines.ode.instrument import Marks
from tassa.engines.ode.management import ActivityInfo, Management, ScopeInfo
from tassa.engines.protocol import VariableValue
from tassa.xml.copies import copy_as, detached
from tassa.xml.parser import Element


class InstanceHistory:
    """The activities and variables of one instance, as ODE's management services report them."""

    def __init__(self, management: Management, process: Scope, marks: Mapping[str, Marks]) -> None:
        self._management = management
        self._process = process
        self._named = {name: each[-1].activity for name, each in marks.items()}
        self._root: int | None = None
        self._scopes: dict[int, ScopeInfo] = {}
        #: Scopes in which nothing more happens, unless something is compensated.
        self._closed: set[int] = set()
        self._compensations = 0

    def read(self, root: int) -> list[ActivityInfo]:
        """Every execution of an activity, oldest first."""
        self._root = root
        self._read(root)
        compensations = [each for scope in self._scopes.values() for each in scope.activities if each.compensates]
        if len(compensations) > self._compensations or not all(each.ended for each in compensations):
            self._compensations = sum(each.ended for each in compensations)
            self._closed.clear()
            self._read(root)
        found = [each for scope in self._scopes.values() for each in (*self._as_activity(scope), *scope.activities)]
        return sorted(found, key=lambda each: each.id)

    def _read(self, number: int) -> None:
        scope = self._scopes[number] = self._management.scope(number)
        for child in scope.children:
            if child not in self._closed:
                self._read(child)
        if not scope.active and not self._is_running(scope) and self._closed.issuperset(scope.children):
            self._closed.add(number)

    def _is_running(self, scope: ScopeInfo) -> bool:
        children = (self._scopes[child] for child in scope.children if child not in self._closed)
        return not all(each.ended for each in scope.activities) or any(map(self._is_running, children))

    def _as_activity(self, scope: ScopeInfo) -> Iterator[ActivityInfo]:
        """A scope as an activity.

        ODE lists a scope among the activities without its name, so it is taken to begin with its first activity.
        """
        if isinstance(self._named.get(scope.name), Scope) and scope.activities:
            first = min(scope.activities, key=lambda each: each.id)
            yield ActivityInfo(first.id, scope.name, "OScope", first.started or 0.0, not self._is_running(scope), None)

    def variables(self, only: Variable | None = None) -> list[VariableValue]:
        """The variables that have been written.

        For a scope that ran several times, the last run that wrote one counts.
        """
        found: dict[Variable, VariableValue] = {}
        places = [] if self._root is None else list(self._places(self._root, self._process))
        for scope, variable in sorted(places, key=lambda place: -place[0]):
            if variable not in found and only in (None, variable):
                holder = self._management.variable(scope, variable.name)
                if holder is not None and (parts := _parts(variable, holder)):
                    found[variable] = VariableValue(variable, parts)
        return list(reversed(found.values()))

    def _places(self, number: int, owner: Scope | Invoke) -> Iterator[tuple[int, Variable]]:
        """The variables of a scope and of those below it, each with its scope's number.

        ODE makes a scope of each handler too, under a name of its own; `owner` is the nearest that we named.
        """
        scope = self._scopes[number]
        if isinstance(named := self._named.get(scope.name), Scope | Invoke):
            owner = named
        declared = {each.name: each for each in _declared(owner, scope.name)}
        yield from ((number, declared[name]) for name in scope.variables if name in declared)
        for child in scope.children:
            yield from self._places(child, owner)


def _declared(owner: Scope | Invoke, name: str) -> Iterator[Variable]:
    if name.startswith("__catch#"):
        catches = sorted(owner.catches, key=lambda catch: catch.fault is None and catch.variable is None)
        yield from filter(None, [catches[int(name.removeprefix("__catch#").partition(":")[0])].variable])
    elif name.startswith("__eventHandler") and isinstance(owner, Scope):
        yield from filter(None, (event.message.variable for event in owner.events))
    elif isinstance(owner, Scope):
        yield from owner.variables


def _parts(variable: Variable, holder: Element) -> dict[str, Element]:
    value = holder.find("*")
    if variable.message_type and value is not None:
        held = ((part, value.find(f"{{*}}{part.name}")) for part in variable.message_type.parts)
        contents = ((part, each.find("*") if part.element else each) for part, each in held if each is not None)
        return {part.name: detached(each) for part, each in contents if each is not None}
    if variable.element:
        return {} if value is None else {WHOLE: detached(value)}
    return {WHOLE: copy_as(holder if value is None else value, variable.name)}
