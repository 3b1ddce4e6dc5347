"""Run each from the root of the project, as in `uv run python -m benchmarks.endpoint`."""
