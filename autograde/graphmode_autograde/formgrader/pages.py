"""nbgrader's templates, made to escape what they are given and to carry course.js."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import escape
from nbgrader.server_extensions.formgrader.handlers import template_path

_SCRIPT = f"<script>\n{(files(__package__) / 'course.js').read_text('utf-8')}</script>"
# Its scripts use these only as parts of a URL.
_ID_IN_A_SCRIPT = re.compile(r'(var \w+_id = "\{\{ \w+) }}')


def render(template: str, **values: Any) -> str:
    return _with_script(_environment().get_template(template).render(**values))


class MarkingPage:
    """Stands in for the exporter of the page on which a submission is marked."""

    def __init__(self, exporter: Any) -> None:
        self._exporter = exporter

    def from_filename(self, filename: str, resources: dict[str, Any]) -> tuple[str, Any]:
        names = ("student", "first_name", "last_name", "notebook_path")
        escaped = {name: str(escape(resources[name] or "")) for name in names}
        page, made = self._exporter.from_filename(filename, resources=resources | escaped)
        return _with_script(page), made


class _Templates(FileSystemLoader):
    def get_source(self, environment: Environment, template: str) -> Any:
        source, *rest = super().get_source(environment, template)
        source = source.replace("nbgrader autograde", "graphmode-teach grade")
        return _ID_IN_A_SCRIPT.sub(r"\1 | urlencode }}", source), *rest


@cache
def _environment() -> Environment:
    return Environment(loader=_Templates(template_path), autoescape=True)


def _with_script(page: str) -> str:
    before, end, after = page.rpartition("</body>")
    return f"{before}{_SCRIPT}{end}{after}" if end else page
