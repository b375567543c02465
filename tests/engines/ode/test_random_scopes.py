"""Seeded random processes of scopes, handlers, loops and links, which must do the same on both engines."""

import itertools
from random import Random

import pytest

from tassa.engines.ode.engine import OdeEngine
from tests.engines.ode.stories import Story, compared, typed
from tests.engines.workbench import assign, caught, note, replying, sequence, throw

UNDO = "<compensate/>"
#: What a handler's activity may be, besides what any activity may be.
IN_CATCH, IN_COMPENSATION = (UNDO, UNDO, "<rethrow/>"), (UNDO, UNDO)


class RandomProcess:
    """Builds one process. Each step notes its number, so the reply shows what ran and in which order."""

    def __init__(self, seed):
        self._random = Random(seed)
        self._numbers = itertools.count()
        self._variables = []

    def bpel(self):
        body = sequence(self._scope(3, ()), self._activity(3, ()), throw())
        return replying(caught(body, sequence(self._note(), UNDO)), variables="".join(self._variables))

    def _note(self):
        return note(f"{next(self._numbers)},")

    def _activity(self, depth, allowed):
        if depth > 0 and self._random.random() < 0.8:
            kinds = [self._scope, self._scope, self._sequence, self._sequence, self._loop, self._for_each, self._flow]
            return self._random.choice(kinds)(depth - 1, allowed)
        faults = [f'<throw faultName="t:{each}"/>' for each in "ab"]
        return sequence(self._note(), self._random.choice([*["<empty/>"] * 6, *faults, *allowed]))

    def _sequence(self, depth, allowed):
        return sequence(self._activity(depth, allowed), self._activity(depth, allowed))

    def _scope(self, depth, allowed):
        tags = self._random.choice([(), (), ('catch faultName="t:a"',), ("catchAll",)])
        catches = "".join(f"<{tag}>{self._activity(depth, IN_CATCH)}</{tag.split()[0]}>" for tag in tags)
        handlers = f"<faultHandlers>{catches}</faultHandlers>" if catches else ""
        if not allowed and self._random.random() < 0.7:  # nothing could compensate a scope within a handler
            handlers += f"<compensationHandler>{self._activity(depth - 1, IN_COMPENSATION)}</compensationHandler>"
        return f"<scope>{handlers}{self._activity(depth, allowed)}</scope>"

    def _loop(self, depth, allowed):
        name = f"round{next(self._numbers)}"
        self._variables.append(typed(name, "int"))
        last = f"<if><condition>${name} = 2</condition>{self._activity(0, allowed)}</if>"
        body = sequence(assign(f"${name} + 1", f"${name}"), self._scope(depth, allowed), last)
        loops = [
            f"<while><condition>${name} != 2</condition>{body}</while>",
            f"<repeatUntil>{body}<condition>${name} = 2</condition></repeatUntil>",
        ]
        return sequence(assign("0", f"${name}"), self._random.choice(loops))

    def _for_each(self, depth, allowed):
        bounds = "<startCounterValue>1</startCounterValue><finalCounterValue>2</finalCounterValue>"
        if self._random.random() < 0.3:
            bounds += f"<completionCondition><branches>{self._random.randint(0, 2)}</branches></completionCondition>"
        return f'<forEach counterName="i{next(self._numbers)}" parallel="no">{bounds}{self._scope(depth, allowed)}</forEach>'

    def _flow(self, depth, allowed):
        link, status = f"link{next(self._numbers)}", self._random.choice(["true()", "false()"])
        source = f'<source linkName="{link}"><transitionCondition>{status}</transitionCondition></source>'
        first = f"<sequence><sources>{source}</sources>{self._activity(depth, allowed)}</sequence>"
        second = sequence(f'<targets><target linkName="{link}"/></targets>', self._activity(depth, allowed))
        suppress = self._random.choice(["yes", "no"])
        return f'<flow suppressJoinFailure="{suppress}"><links><link name="{link}"/></links>{first}{second}</flow>'


@pytest.mark.parametrize("seed", range(40))
def test_the_ode_dialect_does_what_ode_does(seed, ode_url):
    result = compared(Story(RandomProcess(seed).bpel(), dialect="ode"), OdeEngine(ode_url))
    assert result.verdict == "pass", result.reason
    if result.disagreement:
        assert result.disagreement.deviation == "ODE may compensate quick scopes in any order"
