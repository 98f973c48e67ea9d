"""Runs student code in a process that is isolated from the grader's files and memory."""
