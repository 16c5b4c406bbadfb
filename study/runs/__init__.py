"""Running placers on requests, cell by cell: here or on Dask, and never twice."""
