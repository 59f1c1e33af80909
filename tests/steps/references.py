"""Each step beside what R makes of tests/reference/made-up.csv.

The figures are the first two eigenvalues and the last row's sum, weighted by the columns' numbers.
`python -m tests.steps.references` computes them with R, DESeq2, edgeR, limma and pls.
"""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from pca_core import steps

TABLE = Path(__file__).parents[1] / "reference" / "made-up.csv"
SOME = ["1100", "1120", "1140"]


@dataclass(frozen=True)
class Reference:
    """`r` is an expression in the matrix `x`, its first three columns `some`, and the table `t`."""

    step: steps.Step
    r: str
    figures: tuple[float, ...]
    tolerance: float = 1e-8


REFERENCES = [
    Reference(
        steps.Units({"1100": 2.54}),
        "cbind(x[, 1] * 2.54, x[, -1])",
        (36453.9754157, 8711.21854435, 8599.08),
    ),
    Reference(
        steps.Log(offset=1, base=2), "log2(x + 1)", (4.09595710035, 1.22592267087, 454.119667045)
    ),
    Reference(
        steps.Log(columns=SOME),
        "cbind(log(some), x[, -1:-3])",
        (31962.0846453, 7095.98277627, 8020.64476328),
    ),
    Reference(steps.Sqrt(), "sqrt(x)", (35.8805930978, 17.977559362, 717.58879962)),
    Reference(
        steps.CLR(offset=0.5),
        "log((x + 0.5) / apply(x + 0.5, 1, prod)^(1 / 12))",
        (1.00137984689, 0.649354701425, 2.8294711219),
    ),
    Reference(
        steps.Total(to=1e6), "t(edgeR::cpm(t(x)))", (11010342508.3, 990793875.81, 7787020.10969)
    ),
    Reference(
        steps.CenterRows(), "t(scale(t(x), scale = FALSE))", (26257.5921231, 4184.30587173, 1408)
    ),
    Reference(
        steps.CenterRows("median"),
        "sweep(x, 1, apply(x, 1, median))",
        (28417.4913212, 4203.03928122, 3254),
    ),
    Reference(steps.SNV(), "t(scale(t(x)))", (0.928502178535, 0.137401541508, 17.9994932141)),
    Reference(
        steps.Smooth(3, order=2, derivative=2),
        "t(diff(t(x), differences = 2))[, c(1, 1:10, 10)]",
        (272266.771569, 18821.0140953, -3830),
    ),
    Reference(
        steps.Difference(order_by="day"),
        "diff(x[order(t$day), ])",
        (89130.0952699, 16327.3556962, 1335),
    ),
    Reference(
        steps.CenterWithin("batch"), "resid(lm(x ~ t$batch))", (22256.9976878, 6843.19120825, 740.8)
    ),
    Reference(
        steps.MostVariable(5),
        "x[, rank(-apply(x, 2, var)) <= 5]",
        (34265.6060315, 6587.09385249, 2775),
    ),
    Reference(steps.MSC(), "pls::msc(x)", (7623.73781615, 1003.74599382, 7916.01096376)),
]

if __name__ == "__main__":
    lines = [f't <- read.csv("{TABLE}"); x <- as.matrix(t[2:13]); some <- x[, 1:3]']
    for each in REFERENCES:
        lines.append(f"y <- {each.r}")
        figures = "prcomp(y)$sdev[1:2]^2, sum(y[nrow(y), ] * seq_len(ncol(y)))"
        lines.append(f'cat(sprintf("%.12g", c({figures})), sep = ", "); cat("\\n")')
    subprocess.run(["Rscript", "-"], input="\n".join(lines), text=True, check=True)
