"""Reads a course (layout, settings and assignments) and compiles its questions into tests."""
