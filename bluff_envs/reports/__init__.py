"""Intervals, ratings, tables, plots and the report page."""
