"""The per-student parameters of the TF-IDF assignment."""

from math import log

BOOK = {
    "documents": [
        "the wind and the rain and the wind",
        "the train runs and runs",
        "the rain stops and the rain starts",
        "the sun shines",
        "the ships wait",
    ],
    "words": 10_000,  # Exceeds the word count of Roosevelt's address, so it is not truncated.
}

OTHER_DOCUMENTS = [
    "the rain falls",
    "the wind drops",
    "the wind and the waves",
    "the sun shines",
    "the ships wait",
    "the cat and the dog",
    "the wind brings rain",
    "the day ends",
]
FIRST_DOCUMENTS = [
    "the wind and the rain and the wind and the sea",
    "the rain and the rain and the wind",
    "the wind and the wind and rain and the sea and sky",
    "the rain the rain the rain and the wind",
    "the wind the wind and the cold rain",
    "the sea and sky and wind and rain and the sun",
    "the wind and the rain and the snow and the rain",
    "the wind and the rain",
    "the rain and the wind and the long cold wind",
    "the wind and rain and the sleet and the snow",
    "the wind drove the rain and the rain drove the sheep",
    "the wind and the rain and hail",
]


def draw(rng):
    """Draw a corpus for Q5 on which each known mistake gives a distinct answer.

    As in `BOOK`, one document contains "train", and one contains "rain" twice.
    """
    while True:
        others = [*BOOK["documents"][1:3], *rng.permutation(OTHER_DOCUMENTS)[: rng.randint(2, 6)]]
        documents = [rng.choice(FIRST_DOCUMENTS), *rng.permutation(others)]
        if is_unambiguous([document.split() for document in documents]):
            return {"documents": documents, "words": rng.randint(800, 2100)}


def is_unambiguous(corpus):
    """Return whether the top score leads by 20% and answers differ from mistakes' and `BOOK`'s."""
    first, size = corpus[0], len(corpus)
    frequencies = {
        word: sum(word in tokens for tokens in corpus) for word in ("wind", "and", "rain")
    }
    *_, second, best = sorted(
        first.count(word) * log(size / frequency) for word, frequency in frequencies.items()
    )
    ratio, overcounted_ratio = size / frequencies["rain"], size / (frequencies["rain"] + 1)
    mistakes_differ = overcounted_ratio > 1 and abs(log(overcounted_ratio) - log(ratio, 10)) > 0.02
    matches_book = first.count("and") * 4 == len(first) or frequencies["rain"] * 5 == 2 * size
    return best > 1.2 * second and mistakes_differ and not matches_book
