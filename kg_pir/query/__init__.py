"""Extension functions, search patterns, the planner and the query workers."""
