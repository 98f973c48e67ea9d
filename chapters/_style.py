"""The plot style that all lessons share."""

import warnings

import seaborn as sns
from matplotlib_inline.backend_inline import set_matplotlib_formats

set_matplotlib_formats("retina")
sns.set_theme(
    style="whitegrid",
    palette="colorblind",
    rc={"figure.figsize": (6, 4), "figure.constrained_layout.use": True},
)
# seaborn's grids call tight_layout, which warns when constrained layout is enabled.
warnings.filterwarnings("ignore", "The figure layout has changed to tight")


def show_3d(fig, description):
    """Show a Plotly figure that can be rotated. Screen readers are given the description."""
    fig.update_layout(
        meta={"description": description},
        template="plotly_white",
        width=None,
        height=480,
        margin={"l": 0, "r": 0, "b": 0, "t": 50 if fig.layout.title.text else 0},
        legend={"orientation": "h", "x": 0, "y": 0},
    )
    fig.show(config={"displayModeBar": False, "scrollZoom": False})
