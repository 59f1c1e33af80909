"""From a table and a recipe to a `Fit`.

Read the modules in this order: `cleaning` chooses rows and columns, `pipeline` fits and applies one
step, `stages` chains the steps, and `fit` centers, scales and decomposes. `meaning` and `methods`
describe the result. `dask_rows` matters only for tables beyond memory.
"""
