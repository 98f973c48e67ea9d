"""Embeds image files in notebooks as data URIs."""

import base64
import mimetypes
from pathlib import Path

from featurebook.errors import UserError

CSS_PIXELS_PER_INCH = 96


def create_data_uri(image_path: Path) -> str:
    """Return the image as a data URI. SVG becomes PNG, because Colab shows no embedded SVG."""
    media_type = mimetypes.guess_type(image_path)[0]
    if media_type == "image/svg+xml":
        media_type, content = "image/png", _rasterize_svg(image_path)
    else:
        content = image_path.read_bytes()
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _rasterize_svg(svg_path: Path) -> bytes:
    # Deferred imports: most courses contain no SVG.
    import matplotlib
    import resvg_py

    try:
        # resvg omits text whose font is missing, so generic families use Matplotlib's own fonts.
        return resvg_py.svg_to_bytes(
            svg_path=str(svg_path),
            resources_dir=str(svg_path.parent),
            dpi=CSS_PIXELS_PER_INCH,
            background="white",
            font_dirs=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))],
            font_family="DejaVu Sans",
            sans_serif_family="DejaVu Sans",
            serif_family="DejaVu Serif",
            monospace_family="DejaVu Sans Mono",
        )
    except ValueError as error:
        raise UserError(f"Failed to convert {svg_path} to PNG: {error}") from error
