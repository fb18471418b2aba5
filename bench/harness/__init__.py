"""Runs the parts of the benchmark, and reports their times."""
