"""What an analyst would write instead: pandas, scikit-learn and Altair, as a script or a page."""

_PLOTS = """
import altair as alt, pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

def plots(x, color, standardized):
    hover = alt.selection_point(fields=["row"], on="pointerover")
    charts = []
    for on in standardized:
        scores = PCA(2).fit_transform(StandardScaler().fit_transform(x) if on else x)
        rows = pd.DataFrame(scores, columns=["PC1", "PC2"]).assign(row=x.index, color=color)
        dimmed = alt.when(hover).then(alt.value(1)).otherwise(alt.value(0.3))
        chart = alt.Chart(rows).mark_point().encode(x="PC1", y="PC2", color="color", opacity=dimmed)
        charts.append(chart.add_params(hover))
    return charts[0] | charts[1]
"""
_GENES = """
def load():
    x = pd.read_csv("genes.csv", index_col=0).T
    return x, pd.read_csv("sheet.csv", index_col=0).loc[x.index, "condition"].to_numpy()
"""
_WINE = """
def load():
    x = pd.read_parquet("wine.parquet")
    return x.drop(columns="cultivar"), x["cultivar"].to_numpy()
"""
_PAGE = """
import streamlit as st
st.altair_chart(plots(*st.cache_resource(load)(), (st.checkbox("Standardize"), True)))
"""

GENE_SCRIPT = _PLOTS + _GENES + 'plots(*load(), (False, True)).save("plots.html", inline=True)'
GENE_PAGE = _PLOTS + _GENES + _PAGE
WINE_PAGE = _PLOTS + _WINE + _PAGE
ONE_CHART = """
import altair as alt, pandas as pd, streamlit as st
st.altair_chart(alt.Chart(pd.DataFrame({"x": range(150)})).mark_point().encode(x="x", y="x"))
"""
