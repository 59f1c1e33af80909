import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from pca_core import Dataset, InputError, Recipe, fit
from pca_core.data.examples import five_points
from pca_core.scenarios import geometry


def test_the_five_points_by_hand():
    plane = geometry.plane(five_points(), "x", "y")
    assert_allclose(plane.variance_along(np.array([0, 90])), [18.8, 0.8])
    assert plane.best_angle == pytest.approx(7.614, abs=5e-4)
    assert plane.variance_along(plane.best_angle) == pytest.approx(19.1275130662, abs=1e-9)


def test_the_search_and_the_eigenvector_find_the_same_line(petals):
    plane = geometry.plane(Dataset(petals), "length", "width")
    assert plane.search() == pytest.approx(plane.best_angle, abs=1e-6)
    angles = [angle for _, angle in geometry.eigen_lines(plane.covariance)]
    assert_allclose(angles, [22.8126, 112.8126], atol=5e-5)


def test_variance_kept_and_lost_have_a_fixed_sum(petals):
    plane, angles = geometry.plane(Dataset(petals), "length", "width"), np.arange(180.0)
    assert_allclose(
        plane.variance_along(angles) + plane.variance_along(angles + 90), petals.var().sum()
    )


def test_only_eigenvectors_keep_their_line():
    matrix = geometry.TEXTBOOK_MATRIX
    assert (matrix @ [[1, 3], [1, 2]]).T.tolist() == [[-2, -2], [-2, -5]]
    assert_allclose(
        geometry.eigen_lines(matrix), [(3, 180 - np.degrees(np.arctan(0.25))), (-2, 45)]
    )


def test_reconstruction_and_projection_match_scikit_learn(wine):
    old, new = wine.iloc[:150], wine.iloc[150:]
    fitted = fit(Dataset(old), Recipe(scale="standard"))
    mean, sd = old.mean().to_numpy(), old.std().to_numpy()
    z = (old.to_numpy() - mean) / sd
    pca = PCA(3, svd_solver="full").fit(z)
    rebuilt = pca.inverse_transform(pca.transform(z))
    assert_allclose(fitted.reconstruct(3), rebuilt * sd + mean)
    assert_allclose(fitted.project(new).iloc[:, :3], pca.transform((new.to_numpy() - mean) / sd))
    assert_allclose(geometry.lost_by_column(fitted, 3), (z - rebuilt).var(axis=0, ddof=1))
    assert geometry.variance_lost(fitted)[3] == pytest.approx(
        1 - pca.explained_variance_ratio_.sum()
    )


def test_new_rows_must_have_the_columns(iris):
    with pytest.raises(InputError, match="petal width"):
        fit(Dataset(iris)).project(iris.iloc[:, :3])


def test_what_other_tools_print_for_wine(wine):
    printed = geometry.other_tools(fit(Dataset(wine), Recipe(scale="standard"))).iloc[:, 0]
    assert printed.iloc[:2].round(4).tolist() == [4.7059, 4.7324]
    scikit = PCA(1).fit(StandardScaler().fit_transform(wine)).explained_variance_[0]
    assert printed.iloc[1] == pytest.approx(scikit)


def test_older_tutorials_used_divisor_n_and_two_mistyped_flowers(iris):
    assert_allclose(geometry.older_iris(Dataset(iris)), [3.63497866, 0.03597779], atol=5e-9)


def test_the_pictures_use_the_codes_and_fills_of_the_recipe(petals):
    gappy = petals.copy()
    gappy.iloc[::10, 0] = -999
    recipe = Recipe(missing_codes=[-999], missing="mean", transform="log")
    blanked = gappy.replace(-999, np.nan)
    plane = geometry.plane(Dataset(gappy), "length", "width", recipe)
    assert_allclose(plane.covariance, blanked.fillna(blanked.mean()).cov())


def test_a_constant_column_makes_no_picture(petals):
    with pytest.raises(InputError, match="flat is constant"):
        geometry.plane(Dataset(petals.assign(flat=1.0)), "length", "flat")


@pytest.mark.parametrize("scale", ["none", "standard"])
@pytest.mark.parametrize("signs", [[1, 1], [1, -1]])
@pytest.mark.parametrize("columns", [("length", "width"), ("width", "length")])
def test_rotating_gives_the_scores_and_never_a_mirror_image(petals, scale, signs, columns):
    plane = geometry.plane(Dataset(petals * signs), *columns, Recipe(scale=scale))
    points = plane.drawn[1]
    assert np.linalg.det(plane.rotation) == pytest.approx(1)
    assert_allclose(abs(points @ plane.rotation), abs(PCA().fit_transform(points)), atol=1e-9)


def test_the_clearest_pair_is_a_tilted_oval():
    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 200))
    table = pd.DataFrame(
        {
            "huge": 1000 * (a + c),
            "flat": 1.0,
            "unrelated": d,
            "its copy": d,
            "two values": np.sign(a + e / 3),
            "with a typo": np.append(e[1:], 30),
            "the same typo": np.append(e[1:] + 2 * c[1:], 30),
            "x": a,
            "y": 0.8 * a + 0.6 * b,
        }
    )
    for scale in ("none", "standard"):
        assert geometry.clearest_pair(Dataset(table), Recipe(scale=scale)) == ("x", "y")
    with pytest.raises(InputError, match="two columns that vary"):
        geometry.clearest_pair(Dataset(table[["flat", "x"]]))


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (648260.2, "648,260"),
        (-6.4826e-5, "-0.00006483"),
        (100, "100"),
        (-0.0, "0"),
        (2e30, "2e+30"),
    ],
)
def test_numbers_are_written_in_full(value, text):
    assert geometry.in_full(value) == text
