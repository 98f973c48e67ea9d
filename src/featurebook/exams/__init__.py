"""Generates exam papers and answer keys from the drills and the exam bank."""
