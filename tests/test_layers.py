"""Who may import whom."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ORDER = [
    "version",
    "errors",
    "wording",
    "arguments",
    "words",
    "progress",
    "jupyter",
    "numerics",
    "data",
    "reading",
    "steps",
    "fitting",
    "comparing",
    "inference",
    "exploring",
    "diagnostics",
    "narrating",
    "scenarios",
    "saving",
    "estimator",
    "__init__",
]


def imports(tree):
    """Each imported module, and each name from one in case that is a module too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def sources(folder):
    return {path: ast.parse(path.read_text("utf-8")) for path in (ROOT / folder).rglob("*.py")}


def test_a_package_imports_only_from_those_before_it():
    for path, tree in sources("pca_core").items():
        layer = ORDER.index(path.relative_to(ROOT / "pca_core").parts[0].removesuffix(".py"))
        for name in imports(tree):
            if name.split(".")[0] == "pca_core":
                assert name.split(".")[1] in ORDER[: layer + 1], (path, name)


def test_the_core_has_no_import_cycle():
    trees = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): tree
        for path, tree in sources("pca_core").items()
    }
    needs = {
        module: {name if name in trees else name.rpartition(".")[0] for name in imports(tree)}
        for module, tree in trees.items()
    }
    assert set(TopologicalSorter(needs).static_order()) >= set(trees)


def test_no_function_imports_from_the_core():
    for path, tree in sources("pca_core").items():
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef):
                assert not [name for name in imports(node) if name.startswith("pca_core")], path


@pytest.mark.parametrize(
    ("folder", "banned"),
    [
        ("pca_core", {"streamlit", "altair", "dashboard"}),
        ("dashboard", {"scipy", "sklearn"}),
        ("dashboard/charts", {"streamlit"}),
        ("dashboard/export", {"streamlit"}),
    ],
)
def test_computing_and_display_stay_apart(folder, banned):
    for path, tree in sources(folder).items():
        assert not {name.split(".")[0] for name in imports(tree)} & banned, path


def test_undocumented_api_stays_in_one_module():
    for path, tree in sources("dashboard").items():
        if path.name != "private_api.py":
            inner = [name for name in imports(tree) if name.startswith(("streamlit.", "starlette"))]
            assert not inner, path
