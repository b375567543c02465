"""A tenant's stylesheet or query reads no file, address or environment variable, and cannot stop a worker."""

import socket
from xml.sax.saxutils import escape

import pytest

from tassa.bpel.functions.saxon.barred import barred_function
from tassa.bpel.functions.saxon.processor import SaxonError, saxon
from tassa.errors import ToolError
from tassa.runner.plan.fork_pool import spread
from tassa.shards.child.parent import CapError, confined
from tests.dialects.oracle.bench import queried, selecting, stylesheet, transformed

SECRET = "not-for-tenants"
OWN_CONFIGURATION = (
    "map {QName('http://saxon.sf.net/', 'configuration'): "
    """parse-xml('<configuration xmlns="http://saxon.sf.net/ns/configuration" edition="HE"/>')}"""
)
READS = [
    "doc('{}')",
    "doc-available('{}')",
    "unparsed-text('{}')",
    "unparsed-text-lines('{}')",
    "collection('{}')",
    "json-doc('{}')",
    """parse-xml('<!DOCTYPE a [<!ENTITY e SYSTEM "{}">]><a>' || codepoints-to-string(38) || 'e;</a>')""",
    "function-lookup(QName('http://www.w3.org/2005/xpath-functions', 'do' || 'c'), 1)('{}')",
    "Q{http://www.w3.org/2005/xpath-functions}transform (: :) (map {'stylesheet-location': '{}', "
    f"'source-node': parse-xml('<a/>'), 'vendor-options': {OWN_CONFIGURATION}}})?output",
]


def in_stylesheet(expression: str) -> str:
    return transformed(selecting(expression))


def in_query(expression: str) -> str:
    return queried(f"<t:out>{{ {expression} }}</t:out>")


@pytest.fixture(params=["file", "address"])
def location(request, tmp_path):
    """Of a file with a secret, or of a listener of ours that nothing may call."""
    if request.param == "file":
        (tmp_path / "secret.xml").write_text(stylesheet(SECRET))
        yield (tmp_path / "secret.xml").as_uri()
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/secret.xml"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("evaluate", [in_stylesheet, in_query])
@pytest.mark.parametrize("read", READS)
def test_reading_is_an_error(evaluate, read, location):
    with pytest.raises(ToolError, match=r"the function [\w-]+\(\) in a"):
        evaluate(read.replace("{}", location))


def test_a_module_from_outside_the_project_is_an_error(location):
    for attempt in (
        lambda: transformed("", top=f'<xsl:include href="{location}"/>'),
        lambda: transformed(selecting(f"document('{location}')"), "1.0"),
        lambda: queried("1", f'import module namespace m = "urn:m" at "{location}";'),
        lambda: queried("1", f'import module namespace m = "{location}";'),
        lambda: transformed("", top=f'<xsl:output parameter-document="{location}"/>'),
        lambda: queried("1", f'declare option output:parameter-document "{location}";'),
        lambda: queried("1", f'import schema namespace s = "urn:s" at "{location}";'),
    ):
        with pytest.raises(ToolError):
            attempt()


def test_a_module_that_is_written_as_a_data_uri_is_not_read():
    module = "data:text/plain,module%20namespace%20m=%22urn:m%22;declare%20function%20m:f()%7B1%7D;"
    lib = {"m.xqy": 'module namespace m = "urn:m"; declare function m:g() { 2 };'}
    for prolog in (
        f'import module namespace m = "urn:m" at "{module}";',
        f'import module namespace m = "urn:m" at "m.xqy", "{module}";',
        f'import module namespace m = "{module}";',
        f'declare namespace x = "(:"; import module namespace m = "urn:m" at "{module}"; declare namespace y = ":)";',
    ):
        with pytest.raises(ToolError):
            queried("m:f()", prolog, files=lib)


@pytest.mark.parametrize("read", READS[0:1] + READS[2:8])
def test_the_processor_itself_refuses_to_read(read, location):
    with pytest.raises(SaxonError, match=r"prohibited|disallowed"), saxon() as processor:
        processor.new_xpath_processor().evaluate(read.replace("{}", location))


def test_the_environment_is_hidden(monkeypatch):
    monkeypatch.setenv("TASSA_SECRET_KEY", SECRET)
    for evaluate in (in_stylesheet, in_query):
        with pytest.raises(ToolError, match=r"environment-variable\(\)"):
            evaluate("environment-variable('TASSA_SECRET_KEY')")
    assert in_stylesheet("system-property('user.dir'), system-property('TASSA_SECRET_KEY')").strip() == ""
    with saxon() as processor:
        assert processor.new_xpath_processor().effective_boolean_value("empty(available-environment-variables())")


def test_a_stylesheet_writes_no_file(tmp_path):
    with pytest.raises(ToolError, match="result-document"):
        transformed(f'<xsl:result-document href="{(tmp_path / "out").as_uri()}"><a/></xsl:result-document>')
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "body",
    [
        """<xsl:evaluate xpath="'1'"/>""",
        """<xsl:value-of _select="{'1'}"/>""",
        '<t:a xsl:expand-text="yes">{1}</t:a>',
        """<t:a b="{transform(map {})}"/>""",
        """<t:a xsl:use-when="exists(transform#1)"/>""",
    ],
)
def test_an_expression_cannot_be_put_where_it_is_not_looked_at(body):
    with pytest.raises(ToolError, match=r"does not run (<xsl:evaluate>|the attribute|the function transform)"):
        transformed(body)


@pytest.mark.parametrize("text", ["1-transform(1)", "fn:transform#1", "$a => transform()", "map{a:f:transform ()}"])
def test_a_barred_function_is_found_in_any_spelling(text):
    assert barred_function(text) == "transform"
    assert barred_function(escape(text)) == "transform"
    assert barred_function(text.replace("transform", "my-transformer")) is None


def test_a_function_of_the_authors_does_not_let_the_standards_through():
    prolog = 'declare namespace local = "http://www.w3.org/2005/xpath-functions"; (: declare function local:x :)'
    with pytest.raises(ToolError, match="own-transform"):
        queried("local:transform(map {})", prolog)


def test_saxon_prints_nothing(capfd):
    with pytest.raises(ToolError):
        transformed(f"<xsl:message>{SECRET}</xsl:message>" + selecting(f"xs:int(trace('{SECRET}', 'x'))"))
    with pytest.raises(ToolError):
        queried("1 +")
    assert queried("sum(for $i in 1 to 20000 return trace(1, 'more than a pipe holds'))") == "20000"
    assert capfd.readouterr() == ("", "")


def test_an_endless_recursion_is_an_error():
    with pytest.raises(ToolError, match="Too many nested"):
        transformed('<xsl:apply-templates select="/"/>')
    with pytest.raises(ToolError, match="Too many nested"):
        queried("local:f(1)", "declare function local:f($n) { local:f($n + 1) };")
    with pytest.raises(ToolError, match="recursion"):
        transformed(selecting("ora:doXSLTransformForDoc('map.xsl', /*)"))


def test_jobs_that_follow_a_use_of_saxon_do_not_crash():
    assert in_stylesheet("1 + 1") == "2"
    assert list(spread(in_stylesheet, [f"1 + {each}" for each in range(400)], 2)) == list(map(str, range(1, 401)))


def test_a_query_that_never_ends_is_stopped_and_the_next_job_runs(monkeypatch):
    assert confined(in_stylesheet, "xp20:upper-case('a')") == "A"
    monkeypatch.setenv("TASSA_MAX_JOB_SECONDS", "2")
    with pytest.raises(CapError, match="TASSA_MAX_JOB_SECONDS"):
        confined(in_query, "some $a in 1 to 2000000000, $b in 1 to 2000000000 satisfies $a + $b = 0")
    monkeypatch.delenv("TASSA_MAX_JOB_SECONDS")
    assert confined(in_query, "1 + 1") == "2"


def test_a_stylesheet_that_takes_all_memory_is_stopped_and_the_next_job_runs(monkeypatch):
    monkeypatch.setenv("TASSA_MAX_SHARD_MEMORY", "200000000")
    long = "string-join(for $i in 1 to 100000 return 'abcdefghij', '')"
    hoard = f"for $text in {long} return count(reverse(for $i in 1 to 100000 return string-to-codepoints(concat($i, $text))))"
    with pytest.raises(ToolError, match=r"MEMORY|died|emory|heap"):
        confined(in_stylesheet, hoard)
    assert confined(in_stylesheet, "1 + 1") == "2"
