"""Joins the submitters in a download with the roster of an LMS gradebook export."""

from collections.abc import Mapping
from dataclasses import dataclass

from featurebook.gradebook.models import LmsColumn, Student
from featurebook.lms.models import RosterEntry
from featurebook.lms.registry import get_adapters


@dataclass(frozen=True)
class Member:
    """One student who receives a grade."""

    name: str
    display_id: str
    # This student's non-group `student` row ids. New adjustments use the first id.
    student_ids: tuple[int, ...]
    roster_entry: RosterEntry | None = None
    aliases: tuple[str, ...] = ()  # Other ids by which adjustments.csv can name the student.


@dataclass(frozen=True)
class Roster:
    """The students in one assignment's gradebook export. Empty if `lms_column` is None."""

    lms_column: LmsColumn | None
    students: Mapping[tuple[str, str], Student]  # By source and `lms_user_id`.

    def find_members(self, submitter: Student) -> list[Member]:
        """Return the students that `submitter` represents: several for a Moodle group."""
        unmatched = Member(
            name=submitter.name,
            display_id=submitter.display_id,
            student_ids=(submitter.id,),
            aliases=(submitter.email,),
        )
        if not self.lms_column:
            return [unmatched]
        export = self.lms_column.export
        entries = get_adapters()[submitter.source].match_roster(submitter.to_submitter(), export)
        if len(entries) != 1:
            return [self._build_member(entry) for entry in entries] or [unmatched]
        listed = self._build_member(entries[0])
        is_same_lms = export.source == submitter.source
        if is_same_lms and listed.display_id != submitter.display_id:  # A single-member group.
            return [listed]
        shown = listed if is_same_lms else unmatched
        member = Member(
            name=shown.name,
            display_id=shown.display_id,
            student_ids=(submitter.id, *listed.student_ids),
            roster_entry=listed.roster_entry,
            aliases=(listed.display_id, submitter.email, *listed.aliases),
        )
        return [member]

    def list_members(self) -> list[Member]:
        """Return every student in the export."""
        entries = self.lms_column.export.roster if self.lms_column else []
        return [self._build_member(entry) for entry in entries]

    def _build_member(self, entry: RosterEntry) -> Member:
        source = self.lms_column.export.source if self.lms_column else ""
        return Member(
            name=entry.name,
            display_id=entry.lms_user_id,
            student_ids=(self.students[source, entry.lms_user_id].id,),
            roster_entry=entry,
            aliases=(entry.sis_id, entry.email),
        )
