"""Creates and upgrades courses: `featurebook init` and `featurebook upgrade`."""
