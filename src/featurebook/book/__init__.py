"""The Sphinx extension that `_config.yml` loads. It enables one sub-extension for each feature."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx

SUB_EXTENSIONS = ("assets", "invalidation", "execution", "downloads", "search", "slides")


def setup(app: "Sphinx") -> None:
    """Load the sub-extensions by name, so that importing this package does not import Sphinx."""
    for name in SUB_EXTENSIONS:
        app.setup_extension(f"{__name__}.{name}")
