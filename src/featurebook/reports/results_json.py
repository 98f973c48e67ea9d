"""Writes `results/*.json`: a submission's autograde results, as Gradescope's `results.json`."""

import json

from featurebook.gradebook.models import Submission
from featurebook.gradebook.output_directory import OutputDirectory, write_output
from featurebook.grading.formatting import format_results_for_gradescope
from featurebook.lms.registry import get_adapters

FORMAT_VERSION = 1


def write_results_json(directory: OutputDirectory, submission: Submission) -> None:
    """Write the selected file's results, without adjustments."""
    selected = submission.results[0]
    adapter = get_adapters().get(submission.source)
    extra_data = {
        "format": FORMAT_VERSION,
        "fingerprint": selected.fingerprint,
        "result": selected.results.to_dict(),
        "record": {
            "stem": submission.slug,
            "name": submission.name,
            "assignment": submission.assignment or None,
            "lms": adapter.title if adapter else "",
            "students": [{"name": s.name, "id": s.display_id} for s in submission.members],
        },
    }
    document = format_results_for_gradescope(selected.results) | {"extra_data": extra_data}
    write_output(directory.get_result_path(submission.slug), json.dumps(document))
