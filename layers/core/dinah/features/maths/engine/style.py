"""What every picture shares."""

import io

import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# An opaque card of its own, so that it reads the same on a dark theme and a light one.
CARD, GRID, TEXT, AXIS = "#23262e", "#3a3f4b", "#e6e8ee", "#8b92a3"
LINES = ("#7fb2ff", "#ffb454", "#6fdc8c", "#ff8fa3", "#c9a7ff", "#f3e779")
DPI = 130

mpl.rcParams.update(
    {
        "axes.edgecolor": GRID,
        "axes.facecolor": CARD,
        "axes.labelcolor": TEXT,
        "axes.labelsize": 16,
        "font.size": 13,
        "grid.color": GRID,
        "mathtext.fontset": "stix",
        "text.color": TEXT,
        "xtick.color": TEXT,
        "ytick.color": TEXT,
    }
)


def card(width: float, height: float) -> Figure:
    """In inches."""
    figure = Figure(figsize=(width, height), dpi=DPI, facecolor=CARD)
    FigureCanvasAgg(figure)
    return figure


def as_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", metadata={"Software": None})
    return file.getvalue()
