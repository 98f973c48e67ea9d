"""Reads LMS downloads and gradebook exports, and formats the uploads.

To add an LMS, add one module here that defines `ADAPTER`, an instance of `adapter.LmsAdapter`.
`registry.get_adapters` discovers the module.
"""
