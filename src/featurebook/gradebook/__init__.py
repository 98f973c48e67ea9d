"""The database in an output directory, and the grades that are computed from its rows."""
