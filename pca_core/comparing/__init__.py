"""From two fits to a `Comparison`.

Read the modules in this order: `comparison` measures the two fits against each other, `facts`
records the result and decides whether the picture changed, and `summary` puts that into words.
`sides` holds the pair as it is drawn. The other modules prepare tables for the charts.
"""
