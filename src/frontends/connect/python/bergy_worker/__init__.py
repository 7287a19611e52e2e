"""Runs the functions of one Spark Connect session. The server carries this package."""
