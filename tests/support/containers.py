"""Podman and a base image, for the container tests and benchmark. Needs root and debootstrap.

The base is Debian, made from this machine's own package source, so that no image is pulled.
"""

import json
import os
import shutil
import ssl
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

from featurebook.container.image import build_image
from featurebook.course.layout import Course

BASE_IMAGE = "localhost/featurebook-debian-base"
CERTIFICATES = "/etc/host-certificates.crt"
# Podman settings for a host that is itself a container or a small VM, such as the CI runner.
PODMAN_SETTINGS = """\
[engine]
runtime = "runc"
[containers]
netns = "host"
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
"""
NO_LANDLOCK_PROFILE = {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [
        {"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO", "errnoRet": 38}
    ],
}


def run_command(*command, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    return process.stdout


def create_podman_environment(directory, *, landlock=True):
    """Return Podman's environment variables. `landlock=False` simulates a kernel without it."""
    settings = PODMAN_SETTINGS
    if not landlock:
        (directory / "seccomp.json").write_text(json.dumps(NO_LANDLOCK_PROFILE))
        settings += f'seccomp_profile = "{directory / "seccomp.json"}"\n'
    (directory / "containers.conf").write_text(settings)
    return {
        "CONTAINERS_CONF": str(directory / "containers.conf"),
        "FEATUREBOOK_BASE_IMAGE": BASE_IMAGE,
    }


def create_base_image():
    if subprocess.run(["podman", "image", "exists", BASE_IMAGE]).returncode == 0:
        return
    run_command("apt-get", "update")
    index = ("apt-get", "indextargets", "--format", "$(RELEASE) $(REPO_URI)", "Label: Debian")
    suite, mirror = run_command(*index).split()[:2]
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory, "root")
        run_command("debootstrap", "--variant=minbase", suite, root, mirror)
        _copy_package_settings(root)
        run_command("tar", "-C", root, "-cf", f"{root}.tar", ".")
        run_command(
            "podman",
            "import",
            "--change",
            f"ENV SSL_CERT_FILE={CERTIFICATES}",
            f"{root}.tar",
            BASE_IMAGE,
        )


def _copy_package_settings(root):
    """Copy the host's package manager settings, such as proxies, into the image at `root`."""
    acquire = run_command("apt-config", "dump", "--no-empty", "Acquire").splitlines()
    apt_settings = (line for line in acquire if "Proxy" in line or "Check-" in line)
    (root / "etc/apt/apt.conf.d/99host").write_text("\n".join(apt_settings) + "\n")
    pip_settings = run_command(sys.executable, "-m", "pip", "config", "list").splitlines()
    pip = {
        key.rpartition(".")[2]: value.strip("'")
        for key, value in (line.split("=", 1) for line in pip_settings)
    }
    shutil.copy(pip.get("cert") or ssl.get_default_verify_paths().cafile, root / CERTIFICATES[1:])
    lines = [f"{key} = {pip[key]}" for key in ("index-url", "proxy") if key in pip]
    (root / "etc/pip.conf").write_text(
        "\n".join(["[global]", f"cert = {CERTIFICATES}", *lines, ""])
    )


def run_autograder(image, autograder_zip, files, directory, env, *, after_command="true"):
    """Run with Gradescope's default memory and CPU. Return results.json and the output."""
    zipfile.ZipFile(autograder_zip).extractall(directory / "source")
    (directory / "submission").mkdir()
    for name, content in files.items():
        (directory / "submission" / name).write_bytes(content)
    process = subprocess.run(
        [
            *("podman", "run", "--rm", "--network=none", f"--volume={directory}:/autograder"),
            *("--memory=768m", "--memory-swap=768m", "--cpus=0.5", "--workdir=/autograder"),
            *(image, "bash", "-c", f"bash source/run_autograder; {after_command}"),
        ],
        env=os.environ | env,
        capture_output=True,
        text=True,
        timeout=600,
        cwd=directory,  # Podman writes a file to its working directory on an out-of-memory kill.
    )
    results = directory / "results" / "results.json"
    assert results.exists(), process.stderr
    return json.loads(results.read_text()), process.stdout + process.stderr


def build_course_image(root, env):
    """Return the image that `--container` builds with setup.sh, cached between runs."""
    create_base_image()
    with mock.patch.dict(os.environ, env):
        return build_image("podman", Course(root))
