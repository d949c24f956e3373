"""Stands in for the package that pyarrow imports, which asks JavaScript for the time zone and has no names to use."""
