"""Renders Jinja templates from the package's `templates` directories. HTML is autoescaped."""

from pathlib import Path

import jinja2

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(sorted(Path(__file__).parent.glob("**/templates"))),
    autoescape=jinja2.select_autoescape(),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.filters.update(ascii=ascii, repr=repr, number="{:g}".format)


def render_template(template_name: str, /, **context: object) -> str:
    """Render the template with this file name. An undefined variable is an error."""
    return _ENVIRONMENT.get_template(template_name).render(context)
