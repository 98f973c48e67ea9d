"""The Gradescope entry point: `python -m featurebook.grading.gradescope /autograder`."""

import json
import sys
from pathlib import Path

from featurebook.file_io import write_file_atomically
from featurebook.grading.assignment import Assignment
from featurebook.grading.image_setup import read_course_libraries
from featurebook.limits import Limits
from featurebook.sandbox.runners import open_runner


def main(root: Path) -> int:
    """Grade `root/submission`, write `root/results/results.json` and return the exit status."""
    source = root / "source"
    config = json.loads((source / "assignment.json").read_text(encoding="utf-8"))
    tests = {path.stem: path.read_text(encoding="utf-8") for path in source.glob("tests/*.py")}
    assignment = Assignment(**config["assignment"], tests=tests)
    libraries = read_course_libraries(source)
    # Two runtimes' zygotes and a worker do not fit in Gradescope's default 768 MB.
    with open_runner(private=[root], libraries=libraries, one_runtime_at_a_time=True) as runner:
        # Deferred so that these slow imports run concurrently with the zygote's imports.
        from featurebook.grading.formatting import format_results_for_gradescope
        from featurebook.grading.grader import Grader
        from featurebook.submissions.notebook_parser import AssignmentManifest
        from featurebook.submissions.submitted_files import list_directory_files

        manifests = [AssignmentManifest(**manifest) for manifest in config["manifests"]]
        grader = Grader(manifests, lambda _: assignment, Limits(**config["limits"]), runner)
        results = grader.grade_files(list_directory_files(root / "submission"), assignment.name)
    if results.status == "error":  # Keep the notice that `run_autograder` wrote.
        print(results.reason, file=sys.stderr)
        return 1
    report = json.dumps(format_results_for_gradescope(results), indent=1)
    write_file_atomically(root / "results" / "results.json", report.encode())
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
