"""Reads the files of one submission, and selects the notebook to grade."""
