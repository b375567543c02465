import threading

from tassa.engines.scheduler import VIRTUAL_EPOCH, Scheduler, Stop


def never():
    return False


def order_of_ready_actions(seed):
    scheduler, ran = Scheduler(seed), []
    for name in "abcdef":
        scheduler.soon(lambda name=name: ran.append(name))
    scheduler.settle()
    return "".join(ran)


def test_the_seed_alone_orders_what_is_ready():
    assert order_of_ready_actions(1) == order_of_ready_actions(1) != order_of_ready_actions(2)
    assert sorted(order_of_ready_actions(1)) == list("abcdef")


def test_virtual_time_moves_only_when_nothing_can_run_and_timers_keep_their_order():
    scheduler, ran = Scheduler(), []

    def noting(name):
        return lambda: ran.append((name, scheduler.now))

    scheduler.later(1200, noting("late"))
    scheduler.later(5, lambda: scheduler.soon(noting("first")))
    scheduler.later(5, noting("second"))
    scheduler.later(-1, noting("overdue"))
    scheduler.soon(noting("ready"))
    assert scheduler.run(never) is Stop.STALLED
    assert ran == [("ready", 0), ("overdue", 0), ("first", 5), ("second", 5), ("late", 1200)]
    assert scheduler.epoch == VIRTUAL_EPOCH


def test_a_timer_at_the_deadline_fires_and_a_later_one_is_kept():
    scheduler, ran = Scheduler(), []
    for seconds in (10, 11):
        scheduler.later(seconds, lambda: ran.append(scheduler.now))
    assert (scheduler.run(never, 10), scheduler.now, ran) == (Stop.DEADLINE, 10, [10])
    assert (scheduler.run(lambda: len(ran) == 2, 99), scheduler.now) == (Stop.DONE, 11)


def test_a_stall_leaves_the_clock_and_a_cancelled_timer_does_not_move_it():
    scheduler = Scheduler()
    scheduler.later(5, never).cancel()
    assert (scheduler.run(never, 60), scheduler.now) == (Stop.STALLED, 0)


def test_live_timers_survive_among_many_cancelled_ones():
    scheduler, ran = Scheduler(), []
    for seconds in range(1000, 0, -1):
        timer = scheduler.later(seconds, lambda: ran.append(scheduler.now))
        if seconds % 250:
            timer.cancel()
    scheduler.run(never)
    assert ran == [250, 500, 750, 1000]


def test_in_real_time_another_thread_can_end_the_wait():
    scheduler, ran = Scheduler(real_time=True), []
    poster = threading.Timer(0.01, scheduler.post, [lambda: ran.append(threading.current_thread())])
    poster.start()
    assert scheduler.run(lambda: bool(ran)) is Stop.DONE
    assert ran == [threading.current_thread()]


def test_in_real_time_nothing_stalls_and_no_timer_is_early():
    scheduler, ran = Scheduler(real_time=True), []
    scheduler.later(0.02, lambda: ran.append(scheduler.now))
    assert scheduler.run(never, scheduler.now + 0.04) is Stop.DEADLINE
    assert 0.02 <= ran[0] <= scheduler.now


def test_draining_takes_what_was_posted_and_fires_no_timer():
    scheduler, ran = Scheduler(real_time=True), []
    scheduler.later(0, lambda: ran.append("timer"))
    scheduler.post(lambda: ran.append("posted"))
    scheduler.drain(lambda: bool(ran), scheduler.now + 60)
    assert ran == ["posted"]
