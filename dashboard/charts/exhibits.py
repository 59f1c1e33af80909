"""A scenario's extra views."""

from dashboard.charts import bars, curves
from dashboard.charts.figure import Figure
from pca_core.teaching.scenarios.parts import Exhibit


def exhibit_figure(exhibit: Exhibit) -> Figure | None:
    """None for an exhibit that is shown as a table."""
    title = exhibit.title
    table = exhibit.table
    caption = exhibit.caption
    match exhibit.kind:
        case "bars":
            return bars.bars(title, table, exhibit.unit, caption)
        case "matrix":
            return bars.heat_map(title, table, exhibit.unit, caption)
        case "curves":
            return curves.curves(title, table, caption, exhibit.mark, log=True)
        case "histogram":
            return bars.histogram(title, table)
    return None
