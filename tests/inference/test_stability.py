import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import iqr, wishart
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from pca_core import Dataset, InputError, Recipe, compare, fit, stability
from pca_core.data.examples import example
from pca_core.exploring.first_look import opening
from pca_core.inference.bootstrap import plain_resamples, wide_resamples
from pca_core.inference.resampling import Pool, relearning
from pca_core.inference.stability import bootstrap, noise_floor
from pca_core.inference.unusual_rows import contributions, distances
from pca_core.narrating import sampling_noise
from pca_core.steps import PQN
from tests.pages import App

STANDARD = Recipe(scale="standard")
VARIANCES = np.array([4, 2, 1, 1, 0.5, 0.5])


@pytest.mark.parametrize(
    ("table", "recipe", "limit"),
    [("iris", Recipe(), 2.5), ("iris", STANDARD, 5.3), ("wine", STANDARD, 10.4)],
)
def test_the_noise_floor_of_the_classics(table, recipe, limit, request):
    result = stability(Dataset(request.getfixturevalue(table)), recipe)
    assert result.n_resamples == 2_000
    assert result.angle_limits["PC1"] == pytest.approx(limit, rel=0.08)


def true_limit(rows):
    """Sample covariances of normal rows follow a Wishart distribution."""
    draws = wishart(rows - 1, np.diag(VARIANCES)).rvs(5_000, random_state=0)
    return np.quantile(np.degrees(np.arccos(np.abs(np.linalg.eigh(draws)[1][:, 0, -1]))), 0.95)


@pytest.mark.parametrize(("rows", "tables"), [(300, 20), (200_000, 1)])
def test_the_limit_is_near_the_true_sampling_quantile(rows, tables):
    rng = np.random.default_rng(1)
    frames = (pd.DataFrame(rng.normal(size=(rows, 6)) * VARIANCES**0.5) for _ in range(tables))
    limits = [bootstrap(fit(frame)).angle_limits["PC1"] for frame in frames]
    assert np.median(limits) == pytest.approx(true_limit(rows), rel=0.3)


@pytest.mark.parametrize(
    ("recipe", "prepare"),
    [
        (Recipe(scale="range", missing="mean"), lambda x: x.fillna(x.mean()) / (x.max() - x.min())),
        (Recipe(scale="robust"), lambda x: x / (x.quantile(0.75) - x.quantile(0.25))),
    ],
)
def test_it_equals_a_plain_bootstrap_that_redoes_the_preprocessing(iris, recipe, prepare):
    if recipe.missing == "mean":
        iris.iloc[::7, 2] = np.nan

    def pc1(x):
        return np.linalg.eigh(prepare(x).cov())[1][:, -1]

    cosines = [
        abs(pc1(iris) @ pc1(iris.sample(150, replace=True, random_state=k))) for k in range(500)
    ]
    plain = np.quantile(np.degrees(np.arccos(cosines)), 0.95)
    assert bootstrap(fit(iris, recipe)).angle_limits["PC1"] == pytest.approx(plain, rel=0.15)


DIVISORS = {
    "none": lambda x: np.ones(x.shape[1]),
    "standard": lambda x: x.std(axis=0, ddof=1),
    "pareto": lambda x: x.std(axis=0, ddof=1) ** 0.5,
    "range": lambda x: np.ptp(x, axis=0),
    "robust": lambda x: np.where(iqr(x, axis=0) > 0, iqr(x, axis=0), x.std(axis=0, ddof=1)),
}


@pytest.mark.parametrize("resamples", [plain_resamples, wide_resamples])
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("scale", DIVISORS)
def test_a_resample_is_the_svd_of_the_drawn_rows(resamples, center, scale):
    """Some resamples lack the huge cell, and in some the rare column is constant."""
    table = np.random.default_rng(0).normal(3, 1, size=(12, 40))
    table[0, 0] = 1e9
    table[:, 1] = np.where(np.arange(12) == 1, 7, 2)
    fitted = fit(pd.DataFrame(table), Recipe(scale=scale, center=center))
    pool = Pool(fitted.rows, relearning(fitted.rows, 12), np.arange(12))
    for seed in range(8):
        x = table[np.random.default_rng(seed).integers(12, size=12)]
        divisors = np.where(np.ptp(x, axis=0) > 0, DIVISORS[scale](x), 1)
        _, singular, vectors = np.linalg.svd((x - center * x.mean(axis=0)) / divisors)
        drawn = next(resamples(fitted, pool, np.random.default_rng(seed), 2))
        assert_allclose(drawn.shares, singular[:2] ** 2 / np.sum(singular**2), atol=1e-9)
        assert_allclose(np.abs(drawn.vectors[:, 0]), np.abs(vectors[0]), atol=1e-7)


def test_each_step_of_a_resample_learns_from_the_repeated_rows_too():
    table = np.random.default_rng(0).lognormal(size=(15, 6))
    fitted = fit(pd.DataFrame(table), Recipe(steps=[PQN(), StandardScaler()]))
    pool = Pool(fitted.rows, relearning(fitted.rows, 15), np.arange(15))
    drawn = np.random.default_rng(1).integers(15, size=15)
    x = table[drawn]
    x /= np.median(x / np.median(x, axis=0), axis=1, keepdims=True)
    assert_allclose(pool.redo_steps(drawn).whole().values, (x - x.mean(axis=0)) / x.std(axis=0))


def test_the_same_seed_gives_the_same_figures(iris):
    first, again, other = (stability(Dataset(iris), seed=seed).angle_limits for seed in (3, 3, 4))
    assert first.equals(again) and not first.equals(other)


def test_intervals_survive_sign_flips_and_swaps():
    """Two blocks of equal strength trade places in half of the resamples."""
    rng = np.random.default_rng(2)
    blocks = np.linalg.qr(rng.normal(size=(400, 2)))[0] * [20.5, 20]
    frame = pd.DataFrame(blocks[:, [0, 0, 1, 1]] * [1, -1, 1, -1] + rng.normal(0, 0.1, (400, 4)))
    result = stability(Dataset(frame))
    assert result.angle_limits["PC1"] > 45 and result.plane_limit < 2
    assert sampling_noise.unclear_weights(result, "PC1") == ["2", "3"]
    assert "only their plane" in " ".join(sampling_noise.components(fit(Dataset(frame)), result))


@pytest.mark.parametrize(("table", "kept"), [("iris", 1), ("wine", 3), ("cancer", 5)])
def test_parallel_analysis(table, kept, request):
    assert stability(Dataset(request.getfixturevalue(table)), STANDARD).n_components == kept


def test_pure_noise_usually_keeps_nothing():
    rng = np.random.default_rng(0)
    tables = (Dataset(pd.DataFrame(rng.normal(size=(80, 5)))) for _ in range(10))
    assert sum(stability(data, STANDARD).n_components == 0 for data in tables) >= 8


def test_centering_within_groups_does_not_turn_wide_noise_into_components():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 1_000)))
    data = Dataset(frame.assign(batch=list("abcde") * 6))
    assert stability(data, STANDARD.replace(center_within="batch")).n_components == 0


def test_cumulative_counts(wine):
    shares = PCA().fit(wine / wine.std()).explained_variance_ratio_.cumsum()
    for share in (0.8, 0.9, 0.95):
        assert sampling_noise.components_for(fit(Dataset(wine), STANDARD), share) == 1 + sum(
            shares < share
        )


def test_too_few_rows_get_a_sentence(iris):
    with pytest.raises(InputError, match="6 rows are too few"):
        stability(Dataset(iris.iloc[::25]))


def test_distances_match_scikit_learn(wine):
    z = ((wine - wine.mean()) / wine.std()).to_numpy()
    pca, table = PCA(3).fit(z), distances(fit(Dataset(wine), STANDARD), 3).table
    scores = pca.transform(z)
    assert_allclose(table["t2"], np.sum(scores**2 / pca.explained_variance_, axis=1))
    assert_allclose(table["q"], np.sum((z - pca.inverse_transform(scores)) ** 2, axis=1))


def test_each_limit_leaves_out_one_normal_row_in_a_hundred():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50_000, 6)) * VARIANCES**0.5)
    result = distances(fit(Dataset(frame)), 2)
    assert_allclose((result.table > [result.t2_limit, result.q_limit]).mean(), 0.01, atol=0.003)


def test_an_unusual_row_names_its_column(wine):
    wine.loc[9, "hue"] = 4
    scaled = fit(Dataset(wine), STANDARD)
    (shares,) = contributions(
        scaled, distances(scaled, 3), np.array([scaled.rows.index.get_loc(9)])
    )
    assert scaled.columns[shares.argmax()] == "hue"


def plain_limit(table, prepare, rounds=400):
    def pc1(x):
        return np.linalg.eigh(np.cov(prepare(x), rowvar=False))[1][:, -1]

    rng, first = np.random.default_rng(5), pc1(table)
    draws = (table[rng.integers(len(table), size=len(table))] for _ in range(rounds))
    return np.quantile([np.degrees(np.arccos(min(abs(first @ pc1(x)), 1))) for x in draws], 0.95)


@pytest.mark.parametrize("rows", [5_000, 50_000])
@pytest.mark.parametrize("fault", ["one cell", "long tails"])
def test_a_long_table_with_influential_rows_has_the_plain_bootstraps_limit(rows, fault):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 5))
    if fault == "one cell":
        table[7, 2] = 10_000
        recipe, prepare = Recipe(), np.asarray
    else:
        table = np.exp(table)
        recipe, prepare = Recipe(scale="range"), lambda x: x / np.ptp(x.T.copy(), axis=1)
    limit = bootstrap(fit(pd.DataFrame(table), recipe)).angle_limits["PC1"]
    assert limit == pytest.approx(plain_limit(table, prepare), rel=0.3)


def floor_sentences(data, a, b):
    c = compare(fit(data, a), fit(data, b))
    floor = noise_floor({"A": c.a, "B": c.b})
    return floor, sampling_noise.with_limit(c.facts, floor)


@pytest.mark.parametrize("shape", [(60, 4), (20, 50), (30_000, 4)], ids=["plain", "wide", "long"])
def test_the_score_correlations_are_those_of_a_plain_bootstrap(shape, monkeypatch):
    monkeypatch.setattr("pca_core.data.limits.FULL_RESAMPLE_WORK", 0)
    rng = np.random.default_rng(0)
    n, width = shape
    # In a short table, PC1 and PC2 sometimes swap, and it takes many rounds to tell how often.
    rounds = 2_000 if n < 100 else 200
    monkeypatch.setattr("pca_core.data.limits.MAX_RESAMPLES", rounds)
    factors = rng.normal(size=(n, 2)) * [2, 1.3]
    table = factors[:, np.arange(width) % 2] + rng.normal(size=shape)
    table *= rng.uniform(1, 50, width)

    def scores(x):
        return np.linalg.svd((x - x.mean(axis=0)) / x.std(axis=0), full_matrices=False)[0][:, :2]

    own = scores(table)
    plain = [
        np.abs(np.diag(np.corrcoef(own[rows].T, scores(table[rows]).T), 2))
        for rows in rng.integers(n, size=(rounds, n))
    ]
    found = bootstrap(fit(pd.DataFrame(table), STANDARD)).correlation_limits.to_numpy()
    assert np.arccos(found) == pytest.approx(np.arccos(np.quantile(plain, 0.05, axis=0)), rel=0.2)


@pytest.mark.parametrize(
    ("sd", "expected"),
    [
        ([9, 3, 1], "would order the rows much the same way along each side's own PC1 and PC2."),
        ([9, 1, 1], "along each side's own PC1. Along each side's own PC2, it might not."),
        ([1, 1, 1], "could order the rows differently along each side's own PC1 and PC2."),
    ],
)
def test_the_headline_names_the_components_that_do_not_tie(sd, expected):
    fitted = fit(pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)) * sd))
    floor = noise_floor({"A": fitted, "B": fitted})
    assert sampling_noise.stability_headline(floor).endswith(expected)


def test_a_limit_that_cannot_be_trusted_says_so_wherever_it_is_quoted():
    floor, *texts = floor_sentences(example("prices"), STANDARD, opening("prices")[1])
    assert " in A" not in sampling_noise.stability_headline(floor)
    assert all("Do not trust the resampling limit for A:" in text for text in texts)


def test_the_limit_of_a_wide_table_is_called_rough():
    table = np.random.default_rng(0).normal(size=(60, 2_000))
    table[:30, :100] += 1.3
    floor, *texts = floor_sentences(Dataset(pd.DataFrame(table)), Recipe(), Recipe())
    assert floor.degrees > 70
    assert all("more columns than rows, the resampling limit is rough" in text for text in texts)


def test_a_slow_bootstrap_waits_to_be_asked_for_whatever_has_run(monkeypatch):
    monkeypatch.setattr("pca_core.data.limits.UNASKED_WORK", 0)
    fitted = fit(pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3))))
    assert noise_floor({"A": fitted}).too_slow == ("A",)
    assert noise_floor({"A": fitted}, patient=True).degrees > 0
    assert noise_floor({"A": fitted}).too_slow == ("A",)


def test_a_mirror_image_shares_its_bootstrap():
    data = Dataset(pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3))))
    floor = noise_floor({"A": fit(data).mirrored([0])})
    assert floor.results["A"] is stability(data)


def test_a_result_that_may_be_noise_says_so(wine):
    # Orthogonal columns have next to no correlation, so PC1 is below that of any shuffle.
    noise = pd.DataFrame(np.linalg.qr(np.random.default_rng(0).normal(size=(60, 6)))[0])
    noise = noise.add_prefix("x")
    assert "this strong by chance" in App().upload(noise).go("export").text
    assert "this strong by chance" not in App().upload(wine).go("export").text


def test_a_drifting_panel_is_trusted_since_whole_subjects_are_drawn(few_resamples):
    walks = np.random.default_rng(0).normal(size=(12, 30, 4)).cumsum(axis=1).reshape(-1, 4)
    panel = pd.DataFrame(walks).assign(
        state=np.repeat(list("abcdefghijkl"), 30), year=np.tile(np.arange(1990, 2020), 12)
    )
    by_state, by_row = (
        fit(Dataset(panel, labels={"year": "time"}, subject=each)) for each in ("state", False)
    )
    assert noise_floor({"A": by_state, "B": by_row}).distrusted == ("B",)
