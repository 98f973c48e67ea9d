#!/usr/bin/env bash
# Builds the grader's image, on Gradescope and for `--container`. The grader itself is in files/.
set -euo pipefail
cd /autograder/source  # This script may be run from a copy elsewhere.

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
  ca-certificates python3 python3-venv libseccomp2
python3 -m venv /opt/featurebook/installer
/opt/featurebook/installer/bin/pip install --no-cache-dir --no-deps --requirement requirements.txt

cd files
FEATUREBOOK_RUNTIMES=/opt/featurebook/runtimes UV_NO_CACHE=1 \
  /opt/featurebook/installer/bin/python -m featurebook.grading.image_setup
rm -r /opt/featurebook/installer
