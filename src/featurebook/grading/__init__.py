"""Grades one submission, with no dependency on the book or on any LMS."""
