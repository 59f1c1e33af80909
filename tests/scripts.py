"""Runs the exported scripts."""

import runpy
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pca_core import fit
from pca_core.saving.scripts.python import python_script
from pca_core.saving.scripts.r import r_script
from pca_core.saving.scripts.source import cleaned_csv, file_name
from tests.conftest import required


def run_python(fitted, folder):
    (folder / "pca.py").write_text(python_script(fitted), "utf-8")
    result = runpy.run_path("pca.py")
    return result["eigenvalues"], result["scores"].to_numpy()


def run_r(fitted, folder):
    save = 'writeBin(c(eigenvalues, t(scores)), "result.bin")\n'
    (folder / "pca.R").write_text(r_script(fitted) + save, "utf-8")
    done = subprocess.run([required("Rscript"), "pca.R"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = np.fromfile("result.bin").reshape(fitted.n_rows + 1, -1)
    return result[0], result[1:]


def assert_reproduced(run, data, recipe, folder, tolerance=1e-8):
    if file_name(data).endswith("-cleaned.csv"):
        (folder / file_name(data)).write_bytes(cleaned_csv(data))
    fitted = fit(data, recipe)
    (eigenvalues, scores), rank = run(fitted, folder), fitted.rank
    assert_allclose(eigenvalues[:rank], fitted.eigenvalues[:rank], rtol=tolerance)
    assert_allclose(scores[:, :rank], fitted.scores(rank), rtol=tolerance, atol=tolerance)


languages = pytest.mark.parametrize("run", [run_python, run_r])
