"""Seeded studies whose subjects must be found. Run it to see how often each beats chance."""

import io

import numpy as np
import pandas as pd

import pca_core as pc


def study(seed, subjects, rows, effect=0.0, noise=0.5):
    """Return subjects in two arms with several rows each, and each row's subject."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(subjects), rows)
    treated = who >= subjects // 2
    values = rng.normal(size=(subjects, 6))[who] + rng.normal(0, noise, (len(who), 6))
    values[:, :3] += effect * treated[:, None]
    table = pd.DataFrame(values.round(4)).add_prefix("m")
    return table.assign(arm=np.where(treated, "drug", "sham")), who


def fish(seed, effect=0.0):
    table, who = study(seed, 8, 10, effect)
    return table.assign(Fish=[f"U{i}" for i in who])


def biological(seed, effect=0.0):
    table, who = study(seed, 8, 5, effect)
    return table.assign(**{"Biological replicate": who + 1})


def named(seed, effect=0.0):
    table, who = study(seed, 8, 4, effect)
    table.insert(0, "sample", [f"M{m + 1}_rep{i % 4 + 1}" for i, m in enumerate(who)])
    return table.sample(frac=1, random_state=seed).iloc[1:]


def triplets(seed, effect=0.0):
    return study(seed, 24, 3, effect, noise=0.8)[0]


def numbered(seed, effect=0.0, name="mouse"):
    table, who = study(seed, 8, 5, effect)
    return table.assign(**{name: who % 4 + 1})


def counted(seed, effect=0.0):
    return numbered(seed, effect, "replicate")


def factorial(seed):
    """Return independent rows, sorted by genotype and dose, which both have an effect."""
    table, cell = study(seed, 6, 4, noise=0.3)
    doses = np.array(["none", "low", "high"])[cell % 3]
    return table.rename(columns={"arm": "genotype"}).assign(dose=doses)


def series(seed, rows=60, memory=0.6):
    values = np.random.default_rng(seed).normal(size=(rows, 6))
    for i in range(1, rows):
        values[i] += memory * values[i - 1]
    return pd.DataFrame(values).add_prefix("m")


# Each design, with its number of subjects.
DESIGNS = {fish: 8, biological: 8, named: 8, triplets: 24, numbered: 8, counted: 8}


def read(table, **options):
    return pc.read_table(io.StringIO(table.to_csv(index=False)), **options)


def beats_chance(table):
    p_value = pc.separation(pc.fit(read(table)), "arm").p_value
    return p_value is not None and p_value <= 0.05


if __name__ == "__main__":
    for design in DESIGNS:
        rates = [np.mean([beats_chance(design(s, e)) for s in range(200)]) for e in (0, 3)]
        print(f"{design.__name__}: {rates[0]:.1%} with no effect, {rates[1]:.1%} with one")
