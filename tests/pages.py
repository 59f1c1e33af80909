"""The dashboard under Streamlit's AppTest."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget, WidgetList
from streamlit.util import calc_hash

from dashboard.controls.reading import give_role
from dashboard.controls.widgets import NOTHING
from pca_core.scenarios import SCENARIOS

APP = Path(__file__).parents[1] / "dashboard" / "app.py"
PAGES = [
    "compare",
    "data",
    "check",
    "stability",
    "recipes",
    "export",
    "how",
    "scenarios",
    *SCENARIOS,
]


def name_of(control):
    """A control's name: its key, without the part that changes."""
    return re.sub(r" #[0-9a-f]{8}$", "", control.key or "")


class Controls(list):
    """A list of controls. Calling it finds one by its name."""

    def __call__(self, name):
        (found,) = [each for each in self if name_of(each) == name]
        return found


class App:
    def __init__(self, page="compare", **link):
        self.test = AppTest.from_file(APP, default_timeout=120)
        self.test.query_params.update(link)
        self.go(page)

    def __getattr__(self, name):
        found = getattr(self.test, name)
        return Controls(found) if isinstance(found, WidgetList) else found

    def control(self, name):
        return Controls(each for each in self.test._tree if isinstance(each, Widget))(name)

    @property
    def session(self):
        return self.test.session_state["session"]

    def run(self):
        self.test.run()
        assert not self.test.exception, self.test.exception[0].stack_trace
        return self

    def go(self, page):
        # AppTest.switch_page knows only pages that are files.
        self.test._page_hash = calc_hash(page)
        return self.run()

    def set(self, key, value):
        control = self.control(key)
        if control.type == "text_input":
            value = "" if value is None else str(value)
        control.set_value(NOTHING if value is None and control.type == "selectbox" else value)
        return self.run()

    def click(self, label):
        """The first button with this label or key, or whose key names it and an item."""
        start = f"once {label} "
        next(
            b for b in self.test.button if label in (b.label, b.key) or str(b.key).startswith(start)
        ).click()
        return self.run()

    def open(self, key, value=True):
        """A popover, or a tab by its label."""
        self.test.session_state[key] = value
        return self.run()

    def edit(self, side, **values):
        """Open a side's editor, and set controls in it."""
        self.click(f"{side} edit")
        for name, value in values.items():
            self.set(f"{side} {name}", value)
        return self

    def upload(self, content, name="upload.csv", key="upload"):
        content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
        key = next(each.key for each in self.test.file_uploader if each.key.startswith(key))
        return self.set(key, (name, content, "application/octet-stream"))

    def give_role(self, column, role):
        """AppTest cannot edit a table, so this does what the table of columns does."""
        give_role(self.session, column, role)
        return self.run()

    def each_tab(self, page):
        yield self.go(page)
        if page == "compare":
            yield self.open("details open")
        for number, label in enumerate([tab.label for tab in self.test.tabs][1:], 2):
            if page == "how":  # AppTest calls no tab's callback.
                self.session.adjust("how", picture=number)
                yield self.run()
            elif page == "compare":
                yield self.details(label)
            else:
                yield self.open(page, label)

    def details(self, tab="Figures"):
        """A tab of Compare's Details, which AppTest closes again after each run."""
        self.test.session_state["details"] = tab
        return self.open("details open")

    @property
    def text(self):
        """What the page says, without Markdown's escapes."""
        kinds = ("subheader", "markdown", "caption", "warning", "info")
        text = "\n".join(each.value for kind in kinds for each in getattr(self.test.main, kind))
        return re.sub(r"\\(.)", r"\1", text).replace("\u2060", "")

    @property
    def charts(self):
        """Each chart's tables, by name."""
        return [
            {d.name: pa.ipc.open_stream(d.data.data).read_pandas() for d in chart.proto.datasets}
            for chart in self.test.get("vega_lite_chart")
        ]

    def assert_presentable(self):
        assert len(self.text) > 40
        assert not re.search(r"\b(nan|inf|None)\b(?!:| is| of the checks)", self.text), self.text
        for chart in self.charts:
            assert any(len(table) for table in chart.values())
            for table in chart.values():
                numbers = table.select_dtypes("number")
                assert not np.isinf(numbers).any(axis=None)
                # A table of one row places an optional rule, such as a limit.
                assert len(table) < 2 or numbers.notna().any().all(), table
                assert not table.select_dtypes("str").isin(["nan"]).any(axis=None)
