-- A student or group as a download names it, or a student in an LMS's gradebook export.
CREATE TABLE student (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('download', 'roster')),
    lms_user_id TEXT NOT NULL,
    name TEXT NOT NULL,
    display_id TEXT NOT NULL,  -- `student_id` in grades.csv.
    sis_id TEXT NOT NULL,
    email TEXT NOT NULL,
    UNIQUE (source, origin, lms_user_id)
);

-- One student's or group's work on one assignment.
CREATE TABLE submission (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment TEXT NOT NULL,  -- Empty until a file shows which it is.
    source TEXT NOT NULL,
    slug TEXT NOT NULL UNIQUE,  -- Names its files in feedback/ and results/.
    name TEXT NOT NULL,
    -- These two identify a plain file, which has no submitter.
    absolute_path TEXT NOT NULL DEFAULT '',
    declared_student TEXT NOT NULL DEFAULT '',
    -- The rest describe the last autograding.
    needs_autograding INTEGER NOT NULL DEFAULT 1,
    inputs_sha256 TEXT NOT NULL DEFAULT '',
    course_root TEXT NOT NULL DEFAULT '',
    is_built_in_course INTEGER NOT NULL DEFAULT 0,
    flags_json TEXT NOT NULL DEFAULT '{}',
    file_statuses_json TEXT NOT NULL DEFAULT '[]'
);

-- One download. The newest has the highest (lms_sequence, position).
CREATE TABLE import (
    id INTEGER PRIMARY KEY,
    assignment TEXT NOT NULL,
    source TEXT NOT NULL,
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    lms_sequence INTEGER NOT NULL,
    position INTEGER NOT NULL
);

-- Who submitted, according to each download.
CREATE TABLE submission_member (
    import_id INTEGER NOT NULL REFERENCES import,
    submission_id INTEGER NOT NULL REFERENCES submission,
    student_id INTEGER NOT NULL REFERENCES student,
    UNIQUE (import_id, submission_id, student_id)
);

CREATE TABLE attempt (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    submission_id INTEGER NOT NULL REFERENCES submission,
    import_id INTEGER NOT NULL REFERENCES import,  -- The newest download that held it.
    lms_sequence INTEGER NOT NULL,
    is_late INTEGER NOT NULL,
    lms_submission_ids TEXT NOT NULL,  -- Each id under which it was uploaded, with spaces.
    owner_warning TEXT NOT NULL
);

CREATE TABLE file (
    id INTEGER PRIMARY KEY,
    attempt_id INTEGER NOT NULL REFERENCES attempt ON DELETE CASCADE,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,  -- Its name in copies/. Otherwise `oversized`, `unreadable` or empty.
    upload_order INTEGER NOT NULL
);

-- The result for the selected file, then for each alternative. Rows are replaced, never updated.
CREATE TABLE autograde_result (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    submission_id INTEGER NOT NULL REFERENCES submission,
    path TEXT NOT NULL,
    is_late INTEGER NOT NULL,
    is_tied INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    code_sha256 TEXT NOT NULL,
    tests_sha256 TEXT NOT NULL,
    structure_sha256 TEXT NOT NULL,
    answer_hashes_json TEXT NOT NULL,
    result_json TEXT NOT NULL
);
CREATE INDEX autograde_result_by_submission ON autograde_result (submission_id);

-- A row is active until another names it in `replaces_id`. With neither a submission nor a
-- student, it applies to the whole class.
CREATE TABLE adjustment (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    replaces_id INTEGER UNIQUE REFERENCES adjustment,
    assignment TEXT NOT NULL,
    submission_id INTEGER REFERENCES submission,
    student_id INTEGER REFERENCES student,
    type TEXT NOT NULL CHECK (type IN ('score', 'total', 'override', 'file', 'undo')),
    question_id TEXT NOT NULL,
    points REAL,
    reason TEXT NOT NULL,
    rubric_json TEXT NOT NULL,
    file_name TEXT NOT NULL,
    file_sha256 TEXT NOT NULL,
    -- What the grader saw. The row is stale when any of these that is not null has changed.
    answer_sha256 TEXT,
    auto_score REAL,
    max_score REAL,
    grader TEXT NOT NULL,
    review_note TEXT NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('csv', 'page')),
    student_label TEXT NOT NULL,  -- Its `student` cell in adjustments.csv.
    csv_key TEXT NOT NULL,  -- Identifies a row of adjustments.csv that has no id.
    extra_cells_json TEXT NOT NULL,
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))
);
CREATE TRIGGER adjustment_rejects_update BEFORE UPDATE ON adjustment
BEGIN SELECT RAISE(ABORT, 'adjustments are append-only'); END;
CREATE TRIGGER adjustment_rejects_delete BEFORE DELETE ON adjustment
BEGIN SELECT RAISE(ABORT, 'adjustments are append-only'); END;

-- Points that were set in the pages, in place of those in questions.py.
CREATE TABLE rubric_item (
    assignment TEXT NOT NULL,
    question_id TEXT NOT NULL,
    text TEXT NOT NULL,
    points REAL NOT NULL,
    PRIMARY KEY (assignment, question_id, text)
);

-- Where an assignment's scores go. The highest id is the one most recently given.
CREATE TABLE lms_column (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment TEXT NOT NULL UNIQUE,
    export_sha256 TEXT NOT NULL,
    lms_column_id TEXT NOT NULL,
    overwrite INTEGER NOT NULL
);

-- Each score that a gradebook.csv has held.
CREATE TABLE exported_score (
    assignment TEXT NOT NULL,
    lms_column_id TEXT NOT NULL,
    lms_user_id TEXT NOT NULL,
    score REAL NOT NULL,
    batch INTEGER NOT NULL,  -- Shared by scores that were written together. Highest is latest.
    is_withdrawn INTEGER NOT NULL DEFAULT 0,  -- The last file had no score for the student.
    is_confirmed INTEGER NOT NULL DEFAULT 0,  -- The current export holds it because of an upload.
    PRIMARY KEY (assignment, lms_column_id, lms_user_id, score)
);

-- Each grade as last exported, and as it was before its autograde result last changed.
CREATE TABLE score_history (
    slug TEXT PRIMARY KEY,
    code_sha256 TEXT NOT NULL,
    auto_score REAL NOT NULL,
    score REAL NOT NULL,
    max_score REAL NOT NULL,  -- 0 if there is no score.
    previous_code_sha256 TEXT,
    previous_score REAL,
    previous_max_score REAL
);

-- The summaries that were written, so that an edited one is never overwritten.
CREATE TABLE generated_file (name TEXT NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (name, sha256));

-- Files of an input that are in no submission.
CREATE TABLE unused_file (input TEXT NOT NULL, path TEXT NOT NULL, is_system INTEGER NOT NULL);

CREATE TABLE setting (key TEXT PRIMARY KEY, value TEXT NOT NULL);
