"""The parallel branches of one instance, as generators. A branch yields when it blocks, and is resumed with a value."""

from collections.abc import Callable, Generator
from typing import Any, TypeAlias

from tassa.bpel.model.thrown import ProcessFault
from tassa.engines.protocol import InstanceWait
from tassa.engines.scheduler import Action, Scheduler

Run: TypeAlias = Generator[None, Any, None]


class Terminated(Exception):
    """Thrown into a branch that a fault elsewhere, or a completion condition, has cut short (WS-BPEL 2.0 §12.6)."""


class Task:
    """One parallel branch of an instance."""

    __slots__ = ("doomed", "ended", "joining", "loop", "release", "run", "shields", "value", "wait")

    def __init__(self, loop: "TaskLoop", run: Run, ended: Callable[["Task", ProcessFault | None], None]) -> None:
        self.loop = loop
        self.run = run
        self.ended = ended
        self.value: Any = None
        self.wait: InstanceWait | None = None
        self.release: Action | None = None
        self.joining: TaskGroup | None = None
        self.doomed = False
        #: Above zero inside a fault or termination handler, which termination lets finish.
        self.shields = 0

    def block(self, wait: InstanceWait | None, release: Action) -> None:
        """Call before yielding. `release` withdraws whatever would resume the task, and runs when it is resumed."""
        self.wait, self.release = wait, release

    def resume(self, value: Any = None) -> None:
        """Does nothing unless the task is blocked. A `ProcessFault` is thrown into it."""
        if release := self.release:
            self.wait = self.release = None
            self.value = value
            release()
            self.loop.make_ready(self)

    def terminate(self) -> None:
        self.doomed = True
        if self.shields:
            return
        if self.joining:
            self.joining.stop()
        else:
            self.resume()

    def step(self) -> None:
        value, self.value = self.value, None
        try:
            if self.doomed and not self.shields:
                self.run.throw(Terminated())
            elif isinstance(value, ProcessFault):
                self.run.throw(value)
            else:
                self.run.send(value)
        except (StopIteration, Terminated):
            self._end(None)
        except ProcessFault as fault:
            # Its traceback would keep every Python frame of the case alive until the next collection of garbage.
            self._end(None if self.doomed else fault.with_traceback(None))

    def _end(self, fault: ProcessFault | None) -> None:
        del self.loop.tasks[self]
        self.ended(self, fault)


class TaskLoop:
    """Runs an instance's ready tasks until all of them block. The seed picks which goes next."""

    current: Task

    def __init__(self, scheduler: Scheduler, wake: Action) -> None:
        self.scheduler = scheduler
        self.tasks: dict[Task, None] = {}
        self.ready: list[Task] = []
        #: How often it has been woken. Within one run, the instance waits for nothing outside.
        self.runs = 0
        self._wake = wake
        self._awake = False

    def spawn(self, run: Run, ended: Callable[[Task, ProcessFault | None], None]) -> Task:
        task = Task(self, run, ended)
        self.tasks[task] = None
        self.make_ready(task)
        return task

    def make_ready(self, task: Task) -> None:
        self.ready.append(task)
        if not self._awake:
            self._awake = True
            self.scheduler.soon(self._wake)

    def run(self) -> None:
        self.runs += 1
        if self.scheduler.in_turn:
            self._run_in_turn()
            return
        ready = self.ready
        while ready:
            if len(ready) > 1:
                index = int(self.scheduler.order.random() * len(ready))
                ready[index], ready[-1] = ready[-1], ready[index]
            self.current = ready.pop()
            self.current.step()
        self._awake = False

    def _run_in_turn(self) -> None:
        """Keeps to one task until it ends, or waits for something other than the answer to its invoke."""
        ready, turn = self.ready, getattr(self, "current", None)
        while ready and not (turn and turn.wait and turn.wait.activity and turn.wait.activity.kind == "invoke"):
            self.current = turn = turn if turn in ready else ready[self.scheduler.next_turn(len(ready))]
            ready.remove(turn)
            turn.step()
        self._awake = False

    def abandon(self) -> None:
        """Drop every task where it stands, with no handler run."""
        for task in self.tasks:
            release, task.release = task.release, None
            if release:
                release()
        # Left to the garbage collector, an inner generator might be closed first, and the outer one from within that.
        for task in self.tasks:
            task.run.close()
        self.tasks.clear()
        self.ready.clear()

    def close(self) -> None:
        """Abandons the tasks, and lets go of the instance."""
        self.abandon()
        vars(self).pop("current", None)
        self._wake = nothing

    def sleep(self, seconds: float, wait: InstanceWait) -> Run:
        task = self.current
        timer = self.scheduler.later(seconds, task.resume)
        task.block(InstanceWait(wait.activity, wait.what, "time", timer), timer.cancel)
        yield

    def wait_among(self, waiting: list[Task], wait: InstanceWait | None) -> Run:
        """Block until somebody calls `resume_all` on the list."""
        task = self.current
        waiting.append(task)
        task.block(wait, lambda: waiting.remove(task))
        yield


class TaskGroup:
    """Tasks that end together: the first fault terminates the rest, and is thrown once they have ended."""

    def __init__(self, loop: TaskLoop) -> None:
        self._loop = loop
        self._owner = loop.current
        self._tasks: dict[Task, None] = {}
        self._fault: ProcessFault | None = None
        self._stopped = False

    def spawn(self, run: Run) -> Task:
        task = self._loop.spawn(run, self._ended)
        task.doomed = self._stopped
        self._tasks[task] = None
        return task

    def stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            for task in self._tasks:
                task.terminate()

    def join(self) -> Run:
        if self._tasks:
            self._owner.joining = self
            self._owner.block(None, nothing)
            yield
        if self._fault:
            raise self._fault

    def _ended(self, task: Task, fault: ProcessFault | None) -> None:
        del self._tasks[task]
        if fault and not self._fault:
            self._fault = fault
            self.stop()
        if not self._tasks:
            self._owner.joining = None
            self._owner.resume()


def resume_all(waiting: list[Task]) -> None:
    for task in list(waiting):
        task.resume()


def nothing() -> None:
    pass
