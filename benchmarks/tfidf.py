"""Compares the time of the lesson's full-vocabulary TF-IDF with a per-word scan of 500 words.

Run it with `python benchmarks/tfidf.py`. The lesson's time includes loading, cleaning, counting
and selecting each address's top five. The scan is given the cleaned text, lengths and word list.
"""

import sys
import time
from pathlib import Path

import jupytext
import numpy as np
import pandas as pd

LESSON_PATH = Path(__file__).parent.parent / "chapters" / "top-words.md"
SCANNED_WORD_COUNT = 500
TARGET_TIME_RATIO = 1 / 5


def read_lesson_cells() -> list[str]:
    """Return the lesson's code cells, except the set-up cell."""
    return [
        cell.source
        for cell in jupytext.read(LESSON_PATH).cells
        if cell.cell_type == "code" and "setup" not in cell.metadata.get("tags", [])
    ]


def run_lesson() -> tuple[dict, float]:
    """Run the lesson until it defines `summaries`. Return its namespace and the CPU seconds."""
    imports, *cells = read_lesson_cells()
    namespace: dict = {"print": lambda *args: None}
    exec(imports, namespace)
    start = time.process_time()
    for cell in cells:
        exec(cell, namespace)
        if "summaries" in namespace:
            return namespace, time.process_time() - start
    sys.exit(
        f"No cell of {LESSON_PATH.name} sets `summaries`. Update this benchmark to match the page."
    )


def compute_tfidf_by_word_scan(
    texts: pd.Series, lengths: pd.Series, words: pd.Index
) -> pd.DataFrame:
    """Compute TF-IDF by scanning `texts` per word. Matching spaces is faster than `\\b`."""
    columns = {}
    for word in words:
        padded_word = f" {word} "
        document_count = texts.str.contains(padded_word).sum()
        columns[word] = texts.str.count(padded_word) / lengths * np.log(len(texts) / document_count)
    return pd.DataFrame(columns)


def main() -> None:
    lesson, lesson_seconds = run_lesson()
    scores = lesson["scores"]
    words = lesson["counts"].sum().nlargest(SCANNED_WORD_COUNT).index

    start = time.process_time()
    scanned = compute_tfidf_by_word_scan(lesson["cleaned"], lesson["lengths"], words)
    scan_seconds = time.process_time() - start

    # The scan misses a text's first word and consecutive repeats, so a few scores differ.
    agreement = np.isclose(scanned, scores[words]).mean()
    time_ratio = lesson_seconds / scan_seconds
    print(f"{len(scores)} addresses")
    print(f"The lesson:      {scores.shape[1]:6,} words in {lesson_seconds:5.2f} CPU s")
    print(f"A scan per word: {len(words):6,} words in {scan_seconds:5.2f} CPU s")
    print(
        f"The lesson takes {time_ratio:.3f} of the scan's time; target: below {TARGET_TIME_RATIO}."
    )
    print(f"{agreement:.1%} of the scores that both compute agree.")


if __name__ == "__main__":
    main()
