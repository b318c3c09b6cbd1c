import pytest
from pygments import lexers

from repos.content.lexers import by_file_name


@pytest.mark.parametrize(
    "name",
    [
        *("a.py", "a.h", "a.sql", "a.b.JS", "a.html.j2", "ls.1", "a.php5", "Makefile.am", "a.txt"),
        *("CMakeLists.txt", "Dockerfile", ".bashrc", "py", "a.", "", "nginx.conf", "a.pl"),
    ],
)
def test_a_file_gets_the_lexer_that_pygments_would_choose(name):
    expected = lexers.find_lexer_class_for_filename(name)
    if expected in (None, lexers.TextLexer):
        assert by_file_name(name) is None
    else:
        assert type(by_file_name(name)) is expected
