"""Migrations of data that earlier releases stored, with one module for each kind."""
