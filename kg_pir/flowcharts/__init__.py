"""Flowcharts as graphs: their text formats, and how alike two are."""
