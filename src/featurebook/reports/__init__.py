"""Writes the exports of a gradebook: grades, LMS uploads, feedback and the class report."""
