"""What programs and links rely on. Entries may be added here, but never changed or removed."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

import pca_core as pc
from dashboard import cli
from pca_core.arguments import kinds_of
from pca_core.data.examples import EXAMPLES, example
from pca_core.diagnostics.checks import CHECKS
from pca_core.scenarios import SCENARIOS
from pca_core.steps.fills import MISSING
from pca_core.steps.scalings import SCALINGS
from tests.pages import App

ROOT = Path(__file__).parents[1]
# Each release adds its own entries, so that a name can stand twice.
SIGNATURES = {
    "Dataset": "(frame, *, name='table', labels=(), ordered=None, notes=())",
    "read_table": "(path, *, sheet=None, header_row=None, separator=None, decimal=None, "
    "encoding=None, labels=(), transpose=False, ordered=None)",
    "Recipe": "(*, keep_rows={}, exclude_rows=(), exclude_columns=(), column_range=None, "
    "column_pattern='', max_missing=None, most_variable=None, missing_codes=(), missing='drop', "
    "units={}, transform='none', normalize='none', smooth_window=0, smooth_order=2, derivative=0, "
    "difference='none', order_by=None, center_within=None, center=True, scale='none')",
    "fit": "(data, recipe=Recipe())",
    "compare": "(a, b)",
    "diagnose": "(data, recipe=Recipe(), *, progress=None)",
    "stability": "(data, recipe=Recipe(), seed=0, *, progress=None)",
    "tipping_point": "(data, column, recipe=Recipe())",
    "Fit.scores": "(self, n_components=None)",
    "Fit.reconstruct": "(self, n_components=None)",
    "Fit.project": "(self, frame)",
    "Fit.preprocessed": "(self)",
    "Finding.fix": "(self, recipe)",
    "Recipe.replace": "(self, **changes)",
    "pca_core.Dataset": "(frame, *, name='table', labels=(), names=None, subject=None, "
    "replicates=None, ordered=None, notes=())",
    "pca_core.read_table": "(path, *, sheet=None, header_row=None, separator=None, "
    "decimal=None, encoding=None, labels=(), columns=None, "
    "names=None, subject=None, replicates=None, measurements=(), transpose=False, "
    "ordered=None, samples=None, pivot=None, below_limit='gap')",
    "pca_core.Recipe": "(*, keep_rows={}, exclude_rows=(), exclude_columns=(), "
    "column_range=None, column_pattern='', max_missing=None, "
    "most_variable=None, missing_codes=(), missing='drop', units={}, "
    "transform='none', normalize='none', smooth_window=0, "
    "smooth_order=2, derivative=0, difference='none', order_by=None, "
    "center_within=None, steps=(), center=True, scale='none')",
    "pca_core.fit": "(data, recipe=Recipe(), *, n_components=None)",
    "pca_core.explore": "(data, base=Recipe(), *, show=None, hide=None, n_components=2, seed=0)",
    "pca_core.separation": "(fit, by, *, n_components=2, seed=0)",
    "pca_core.first_look": "(data)",
    "pca_core.scenarios.unit_rescaling": "(data, factors=None, *, standardize=False)",
    "pca_core.scenarios.zero_variance": "(data, noise=0, *, standardize=False)",
    "pca_core.scenarios.correlated_columns": "(data, column=None, factor=0.8, copies=1, noise=0, "
    "*, standardize=False)",
    "pca_core.scenarios.covariance_vs_correlation": "(data)",
    "pca_core.Fit.distances": "(self, frame=None, *, n_components)",
    "pca_core.Fit.describe": "(self)",
    "pca_core.Comparison.ranks": "(self, component='PC1')",
    "pca_core.Recipe.changes": "(self)",
    "pca_core.Recipe.describe": "(self)",
    "pca_core.steps.Total": "(to=1.0)",
    "pca_core.steps.SizeFactors": "()",
    "pca_core.steps.PQN": "()",
    "pca_core.steps.Quantile": "()",
    "pca_core.steps.CenterRows": "(by='mean')",
    "pca_core.steps.SNV": "()",
    "pca_core.steps.MSC": "()",
    "pca_core.steps.Detrend": "(order=2)",
    "pca_core.steps.Log": "(offset=0.0, base=2.718281828459045, columns=None)",
    "pca_core.steps.Sqrt": "(columns=None)",
    "pca_core.steps.CLR": "(offset=0.0, columns=None)",
    "pca_core.steps.VST": "()",
    "pca_core.steps.YeoJohnson": "()",
    "pca_core.steps.Rank": "()",
    "pca_core.steps.Clip": "(share=0.01)",
    "pca_core.steps.Fill": "(method='median', n_components=2)",
    "pca_core.steps.Smooth": "(window, order=2, derivative=0)",
    "pca_core.steps.Difference": "(log=False, order_by=None)",
    "pca_core.steps.CenterWithin": "(label)",
    "pca_core.steps.RegressOut": "(column, keep=())",
    "pca_core.steps.Detected": "(at_least, rows)",
    "pca_core.steps.MostVariable": "(n)",
    "pca_core.steps.Units": "(factors)",
    "dashboard.plot": "(result, color=None, *, shape=None, arrows=None, names=None, lines=None)",
    "dashboard.report": "(comparison, path, *, color=None)",
    "pca_core.estimator.Preprocessor": "(recipe=None)",
}
ATTRIBUTES = {
    "Dataset": "features fingerprint frame labels n_rows name notes ordered roles subject",
    "Fit": "columns data eigenvalues eigenvectors explained_variance_ratio loadings n_rows notes "
    "preprocessed project rank recipe reconstruct scores summary methods describe distances "
    "column_shares",
    "Comparison": "a angles b change n_shared_rows plane_angle rv same_picture score_correlations "
    "summary ranks",
    "Finding": "action code columns effect fix message rows",
    "Stability": "angle_limits chance_shares correlation_limits n_components n_resamples "
    "plane_limit share_intervals weights_high weights_low",
    "FirstLook": "a b color notes",
    "Separation": "accuracy apart by_component chance circular correct error n_missing n_rows "
    "share summary",
    "Exploration": "chance suggestion summary table",
}


def resolve(name):
    return resolve_name(name if name.startswith(("pca_core", "dashboard")) else f"pca_core.{name}")


def options(field):
    return (
        kinds_of(pc.Recipe)[field].each.options
        if field == "transform"
        else kinds_of(pc.Recipe)[field].options
    )


def test_the_public_names_have_docstrings():
    assert set(pc.__all__) >= {
        name for name in (*SIGNATURES, *ATTRIBUTES, "InputError") if "." not in name
    }
    assert all(getattr(pc, name).__doc__ for name in pc.__all__)
    assert issubclass(pc.InputError, ValueError) and re.fullmatch(r"\d+\.\d+\.\d+", pc.__version__)


@pytest.mark.parametrize("name", SIGNATURES)
def test_signatures(name):
    """A later release may add only arguments that have a default and are given by keyword."""
    released = re.findall(r"[( *](\w+)(?=[=,)])", SIGNATURES[name])
    parameters = inspect.signature(resolve(name)).parameters.values()
    added = [p for p in parameters if p.name not in released]
    assert all(p.kind is p.KEYWORD_ONLY and p.default is not p.empty for p in added)
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p not in added])
    assert str(bare) == SIGNATURES[name]


def test_attributes():
    data = example("iris")
    fitted = pc.fit(data)
    for result in (
        data,
        fitted,
        pc.compare(fitted, fitted),
        pc.diagnose(data)[0],
        pc.stability(data),
        pc.first_look(data),
        pc.separation(fitted, "species"),
        pc.explore(data, show="species"),
    ):
        assert set(dir(result)) >= set(ATTRIBUTES[type(result).__name__].split())


def test_flags():
    flags = re.findall(r"--[\w-]+", cli.parser().format_usage())
    assert "--allow-host" in flags
    assert set(flags) >= {"--port", "--host", "--report", "--analysis", "--scheduler", "--version"}
    assert cli.parser().parse_args([]).host == "127.0.0.1"


@pytest.mark.parametrize(
    ("names", "released"),
    [
        (EXAMPLES, "iris iris-petals wine breast-cancer digits wine-faults spectra counts prices"),
        (SCALINGS, "none standard pareto range robust"),
        (options("transform"), "none log log1p sqrt clr"),
        (options("normalize"), "none total center snv"),
        (MISSING, "drop mean median neighbors"),
        (options("difference"), "none difference log-return"),
        (
            CHECKS,
            "constant duplicate linear-combination constant-sum near-dependency low-rank wide "
            "identifier sentinel outlier missing dominant-scale skew trend",
        ),
        (
            [f"{key}.{p.key}" for key, scenario in SCENARIOS.items() for p in scenario.parameters],
            "units.factors units.column constants.constants constants.noise copies.column "
            "copies.factor copies.count copies.noise centering.origin outlier.column outlier.row "
            "outlier.factor skew.transform skew.column gaps.share gaps.where gaps.method",
        ),
    ],
)
def test_keys_in_links_and_saved_files(names, released):
    assert set(names) >= set(released.split())


def test_a_link_written_by_hand():
    app = App(
        example="wine", a='{"scale":"pareto"}', b='{"transform":"log"}', color="hue", axes="1-3"
    )
    choices = app.session.choices
    assert (choices.a, choices.b) == (pc.Recipe(scale="pareto"), pc.Recipe(transform="log"))
    assert (app.session.data.name, choices.color, app.session.choices.axes) == (
        "Wine",
        "hue",
        (0, 2),
    )
    released = "compare data check stability recipes export how scenarios units"
    released += " constants copies matrices centering outlier skew gaps"
    assert set(app.session.pages) >= set(released.split())


def test_a_link_to_a_scenario_on_an_uploaded_file():
    app = App("copies", settings='{"count":3,"standardize_b":true}')
    assert (
        app.select_slider("copies count").value == 3 and app.checkbox("copies standardize_b").value
    )
    app = App(data="0123456789abcdef", reading='{"labels":["y"]}').upload(b"x,y\n1,1\n2,1\n4,2\n")
    assert app.session.data.features == ("x",) and "not the data on which the link" in app.text
