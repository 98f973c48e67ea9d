"""The web UI of `featurebook mark`. It neither executes student code nor autogrades."""
