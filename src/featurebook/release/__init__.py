"""Builds the files that a release contains: notebooks and `autograder.zip`."""
