"""Two transactions that meet at a chosen statement on a real PostgreSQL, with their row locks on or off."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import environ
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import connection, connections

from tests.servers import eventually

ROW_LOCK = re.compile(r' FOR (NO KEY )?UPDATE( OF "\w+")?( SKIP LOCKED)?')


@contextmanager
def connected_to(url):
    """Point every thread's default connection at this database."""
    before = connections.settings["default"], connections["default"]
    configured = connections.configure_settings({"default": environ.Env.db_url_config(url)})
    connections.settings["default"] = configured["default"]
    del connections["default"]
    ContentType.objects.clear_cache()
    try:
        yield
    finally:
        connection.close()
        connections.settings["default"], connections["default"] = before
        ContentType.objects.clear_cache()


@contextmanager
def default_database(url):
    """The same, migrated and empty."""
    with connected_to(url):
        if connection.introspection.table_names():
            call_command("flush", interactive=False, inhibit_post_migrate=True)
        else:
            call_command("migrate", verbosity=0)
        yield


def race(first, second, *, before, locks):
    """Stop `first` before the statement that starts so, until `second` has ended or waits for a lock.

    Gives what each returned or raised.
    """
    stopped, resume = threading.Event(), threading.Event()

    def attempt(work, stops):
        def intercept(execute, sql, *arguments):
            if stops and sql.startswith(before):
                stopped.set()
                resume.wait()
            return execute(sql if locks else ROW_LOCK.sub("", sql), *arguments)

        try:
            with connection.execute_wrapper(intercept):
                return work()
        except Exception as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        try:
            one = pool.submit(attempt, first, True)
            eventually(lambda: stopped.is_set() or one.done())
            assert stopped.is_set(), f"no statement started with {before}: {one.result()!r}"
            other = pool.submit(attempt, second, False)
            eventually(lambda: other.done() or someone_waits())
        finally:
            resume.set()
    return one.result(), other.result()


def someone_waits():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
        return cursor.fetchone()[0]
