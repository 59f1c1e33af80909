"""Each step beside what R makes of tests/reference/made-up.csv.

The figures are the first two eigenvalues and the last row's sum, each cell over its column's
number. `python -m tests.steps.references NAME` computes them in R for the steps of that class.
Without a name it takes all, which needs the R packages DESeq2, edgeR, limma and pls.
"""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pca_core import steps

TABLE = Path(__file__).parents[1] / "reference" / "made-up.csv"
SOME = ["1100", "1120", "1140"]


@dataclass(frozen=True)
class Reference:
    """`r` is an expression in the matrix `x`, its first three columns `some`, and the table `t`.

    A step is `reversible` if its result and what it learned from the columns determine its input.
    """

    step: steps.Step
    r: str
    figures: tuple[float, ...]
    tolerance: float = 1e-8
    reversible: bool = False


REFERENCES = [
    # The table has no gaps. test_fills.py has references for tables that do.
    Reference(steps.Fill(), "x", (35340.7565278, 8004.06579431, 238.816810967), reversible=True),
    Reference(
        steps.Units({"1100": 2.54}),
        "cbind(x[, 1] * 2.54, x[, -1])",
        (36453.9754157, 8711.21854435, 318.896810967),
        reversible=True,
    ),
    Reference(
        steps.Log(offset=1, base=2),
        "log2(x + 1)",
        (4.09595710035, 1.22592267087, 18.2407474998),
        reversible=True,
    ),
    Reference(
        steps.Log(columns=SOME),
        "cbind(log(some), x[, -1:-3])",
        (31962.0846453, 7095.98277627, 110.933584324),
        reversible=True,
    ),
    Reference(
        steps.Sqrt(), "sqrt(x)", (35.8805930978, 17.977559362, 25.6382859425), reversible=True
    ),
    Reference(
        steps.CLR(offset=0.5),
        "log((x + 0.5) / apply(x + 0.5, 1, prod)^(1 / 12))",
        (1.00137984689, 0.649354701425, 0.364411216316),
    ),
    Reference(
        steps.Total(to=1e6), "t(edgeR::cpm(t(x)))", (11010342508.3, 990793875.81, 218296.902163)
    ),
    Reference(
        steps.CenterRows(),
        "t(scale(t(x), scale = FALSE))",
        (26257.5921231, 4184.30587173, -44.0925625301),
    ),
    Reference(
        steps.CenterRows("median"),
        "sweep(x, 1, apply(x, 1, median))",
        (28417.4913212, 4203.03928122, 29.3500901876),
    ),
    Reference(steps.SNV(), "t(scale(t(x)))", (0.928502178535, 0.137401541508, -0.563667457423)),
    Reference(
        steps.Smooth(3, order=2, derivative=2),
        "t(diff(t(x), differences = 2))[, c(1, 1:10, 10)]",
        (272266.771569, 18821.0140953, -148.100793651),
    ),
    Reference(
        steps.Difference(order_by="day"),
        "diff(x[order(t$day), ])",
        (89130.0952699, 16327.3556962, 51.9536075036),
    ),
    Reference(
        steps.CenterWithin("batch"),
        "resid(lm(x ~ t$batch))",
        (22256.9976878, 6843.19120825, 22.3841414141),
        reversible=True,
    ),
    Reference(
        steps.MostVariable(5),
        "x[, rank(-apply(x, 2, var)) <= 5]",
        (34265.6060315, 6587.09385249, 283.316666667),
        reversible=True,
    ),
    Reference(steps.MSC(), "pls::msc(x)", (7623.73781615, 1003.74599382, 198.590464489)),
    Reference(
        steps.SizeFactors(),
        "x / DESeq2::estimateSizeFactorsForMatrix(t(x))",
        (23871.8314377, 811.438785115, 171.804979475),
    ),
    Reference(
        steps.VST(),
        "t(DESeq2::vst(t(x), nsub = 11, fitType = 'mean'))",
        (1.50185949853, 0.437464064825, 17.4025064681),
        tolerance=1e-4,
    ),
    Reference(
        steps.PQN(),
        "x / apply(t(x) / apply(x, 2, median), 2, median)",
        (23115.7364818, 888.491684707, 180.595728224),
    ),
    Reference(
        steps.Quantile(),
        "t(limma::normalizeQuantiles(t(x), ties = TRUE))",
        (7141.02182274, 1890.55014957, 202.824664502),
    ),
    Reference(
        steps.Detected(60, 12),
        "x[, colSums(x >= 60) >= 12]",
        (34418.4450322, 6432.38975802, 302.816666667),
        reversible=True,
    ),
    Reference(
        steps.Detrend(),
        "t(resid(lm(t(x) ~ poly(1:12, 2))))",
        (23010.8773444, 1949.51890093, -31.9829833046),
    ),
    Reference(
        steps.Rank(),
        "apply(x, 2, rank)",
        (517.641432213, 210.501101178, 64.2905844156),
        reversible=True,
    ),
    Reference(
        steps.Clip(0.1),
        "apply(x, 2, function(v) pmin(pmax(v, quantile(v, 0.1)), quantile(v, 0.9)))",
        (14952.4830957, 5563.17516576, 239.502525253),
    ),
    Reference(
        steps.YeoJohnson(),
        "apply(x + 1, 2, box_cox)",
        (58.6396952343, 2.30197076811, 26.5611251155),
        tolerance=1e-6,
        reversible=True,
    ),
    Reference(
        steps.RegressOut("batch", keep=["group", "dose"]),
        "t(limma::removeBatchEffect(t(x), t$batch, design = model.matrix(~ t$group + t$dose)))",
        (22262.1880674, 6845.55220914, 222.791009958),
        reversible=True,
    ),
    Reference(
        steps.RegressOut("dose"),
        "t(limma::removeBatchEffect(t(x), covariates = t$dose - mean(t$dose)))",
        (35321.7808215, 7769.34190574, 226.204800251),
        reversible=True,
    ),
]
# On values from 0 up, Yeo-Johnson is Box-Cox of the value plus 1.
BOX_COX = """box_cox <- function(v) {
  scaled <- function(power) var(v^power / power) / exp(mean(log(v)))^(2 * power)
  power <- optimize(scaled, c(-3, 3), tol = 1e-12)$minimum
  (v^power - 1) / power
}"""

if __name__ == "__main__":
    lines = [f't <- read.csv("{TABLE}"); x <- as.matrix(t[2:13]); some <- x[, 1:3]', BOX_COX]
    for each in REFERENCES:
        name = type(each.step).__name__
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        lines.append(f'y <- {each.r}; cat("{name}: ")')
        figures = "prcomp(y)$sdev[1:2]^2, sum(y[nrow(y), ] / seq_len(ncol(y)))"
        lines.append(f'cat(sprintf("%.12g", c({figures})), sep = ", "); cat("\\n")')
    subprocess.run(["Rscript", "-"], input="\n".join(lines), text=True, check=True)
