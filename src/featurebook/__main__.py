"""`python -m featurebook`, for when the `featurebook` script is not on PATH."""

from featurebook.cli import main

if __name__ == "__main__":
    main(prog_name="featurebook")
