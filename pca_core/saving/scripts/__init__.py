"""Scripts that reproduce a fit without this package."""
