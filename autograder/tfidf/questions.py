"""The questions and test inputs of the TF-IDF assignment."""

import pandas as pd

from featurebook.authoring import Answers, Choice, Function, Hidden, Number

# In each pair, the first word is a substring of the second.
SUBSTRING_PAIRS = [
    ("war", "toward"),
    ("art", "party"),
    ("we", "we're"),
    ("a", "law"),
    ("act", "acts"),
]
WORDS = [
    *("army", "bank", "coast", "debt", "duty", "farm", "fleet", "gold", "jobs", "land", "mail"),
    *("navy", "oil", "peace", "rail", "road", "ship", "tax", "trade", "union", "vote", "wage"),
]

TEA_DOCUMENT = ["the", "tea", "and", "the", "steam", "tea", "tax", "rose"]
CORPUS = [["tea", "tax", "tea", "up"], ["steam", "up"], ["tax", "up", "up"]]


def questions(rng):
    def shuffle_items(items):
        return [items[index] for index in rng.permutation(len(items))]

    def draw_words(n):
        return rng.choice(WORDS[:8], n).tolist()

    def draw_document(occurrences, other_count):
        word, longer = shuffle_items(SUBSTRING_PAIRS)[0]
        tokens = shuffle_items(
            [word] * occurrences + [longer, f"{word}'s", f"un{word}"] + draw_words(other_count)
        )
        return {"word": word, "tokens": tokens}

    def draw_corpus(with_word_count, without_word_count):
        word, longer = shuffle_items(SUBSTRING_PAIRS)[0]
        with_word = [
            shuffle_items([word] * (2 + index % 2) + draw_words(3 + index))
            for index in range(with_word_count)
        ]
        without_word = [
            shuffle_items([longer, *draw_words(2 + index)]) for index in range(without_word_count)
        ]
        return {"word": word, "documents": shuffle_items(with_word + without_word)}

    def draw_documents(count):
        return [
            shuffle_items(["the", *draw_words(rng.randint(3, 6) + 3 * index)])
            for index in range(count)
        ]

    def draw_scores(values, k):
        return {
            "scores": pd.Series(shuffle_items(values), shuffle_items(WORDS)[: len(values)]),
            "k": k,
        }

    def draw_distinct_scores(n):
        return ((rng.permutation(900)[:n] + 1) / 1_000_000).tolist()

    single_word = shuffle_items(WORDS)[0]
    repeated_documents = draw_documents(3)
    return [
        Function(
            "q1",
            "Term frequency",
            "tfidf#term-frequency",
            "term_frequency",
            public=[
                {"word": "tea", "tokens": TEA_DOCUMENT},
                {"word": "tax", "tokens": ["no", "tax", "no", "taxes", "no"]},
                {"word": "war", "tokens": ["peace", "now"]},
            ],
            confirm=[
                {"word": word, "tokens": tokens}
                for tokens in (
                    TEA_DOCUMENT * 3,
                    [*TEA_DOCUMENT, "a", "tea's", "the"],
                    ["the"] * 13 + ["then"],
                    ["a"] * 3,
                )
                for word in ("the", "tea", "a", "steam")
            ],
            hidden=[
                Hidden(
                    "Other documents",
                    [draw_document(3, 14), draw_document(1, 20), draw_document(7, 32)],
                    "Count whole words, and divide by the length of the document, repeats and all.",
                ),
                Hidden(
                    "No uses, and nothing else",
                    [
                        draw_document(0, 6),
                        {"word": single_word, "tokens": [single_word]},
                        draw_document(2, 7),
                    ],
                    "The word may be missing from the document, or be the only word in it.",
                ),
            ],
        ),
        Function(
            "q2",
            "Inverse document frequency",
            "tfidf#inverse-document-frequency",
            "inverse_document_frequency",
            public=[{"word": word, "documents": CORPUS} for word in ("tea", "tax", "up")],
            confirm=[
                {"word": word, "documents": [*CORPUS * 4, ["tea", "a", "tax", "a"]]}
                for word in ("tea", "tax", "up", "a")
            ],
            hidden=[
                Hidden(
                    "Other corpora",
                    [draw_corpus(2, 5), draw_corpus(1, 8), draw_corpus(4, 1)],
                    "A document counts once if it holds the whole word, however many times.",
                ),
                Hidden(
                    "Everywhere, and in twin documents",
                    [
                        draw_corpus(4, 0),
                        draw_corpus(1, 0),
                        {
                            "word": single_word,
                            "documents": [[single_word], ["of"], [single_word], ["the"], ["of"]],
                        },
                    ],
                    "The word may be in every document. Two documents that are alike count as two.",
                ),
            ],
        ),
        Function(
            "q3",
            "The whole table",
            "tfidf#multiplying-the-two",
            "tfidf_table",
            ignore=["column order"],
            public=[
                {"documents": CORPUS},
                {"documents": [["a", "war", "a", "debt", "war"], ["we're", "a", "union"]]},
            ],
            hidden=[
                Hidden(
                    "Other corpora",
                    [
                        {"documents": shuffle_items(draw_documents(4))},
                        {"documents": draw_documents(7)[::-1]},
                    ],
                    "Keep the documents in order, with a column even for a word that scores 0.",
                    points=2,
                ),
                Hidden(
                    "Words as they come",
                    [
                        {
                            "documents": [
                                shuffle_items([*pair, *pair[1:], *draw_words(3)])
                                for pair in SUBSTRING_PAIRS
                            ]
                        }
                    ],
                    "Each token is one word, even if it is short or lies inside another word.",
                ),
                Hidden(
                    "One document, and twin documents",
                    [
                        {"documents": draw_documents(1)},
                        {"documents": [*repeated_documents, repeated_documents[0], [single_word]]},
                    ],
                    "Every document has a row, even if it is alone or the same as another.",
                ),
            ],
        ),
        Function(
            "q4",
            "Top words",
            "top-words#scoring-every-word",
            "top_words",
            public=[
                {"scores": pd.Series({"tax": 0.2, "the": 0.0, "war": 0.5, "oil": 0.1}), "k": 2},
                {
                    "scores": pd.Series({"tea": 0.2, "war": 0.4, "act": 0.2, "oil": 0.2, "a": 0.1}),
                    "k": 3,
                },
            ],
            # Many tied scores, which an unstable sort reorders. k is below len(scores), so that
            # `nlargest` orders ties identically in pandas 2 and 3.
            confirm=[
                {"scores": pd.Series([n * step % levels / 10 for n in range(22)], words), "k": k}
                for words, step in ((WORDS, 1), (WORDS[::-1], 5), (WORDS[1::2] + WORDS[::2], 7))
                for levels, k in ((2, 5), (3, 12), (4, 21), (11, 1))
            ],
            hidden=[
                Hidden(
                    "No ties",
                    [
                        draw_scores(draw_distinct_scores(12), 5),
                        draw_scores(draw_distinct_scores(6), 1),
                        draw_scores([*draw_distinct_scores(3), 0], 4),
                    ],
                    "Return exactly k words, highest first, even if that takes in a score of 0.",
                ),
                Hidden(
                    "Ties",
                    [
                        draw_scores(draw_distinct_scores(3) * 4, 6),
                        draw_scores(draw_distinct_scores(2) * 11, 15),
                        draw_scores([0.0] * len(WORDS), 20),
                        {"scores": pd.Series(0.5, ["trade", "tax", "taxes", "tea"]), "k": 3},
                    ],
                    "Settle ties by the alphabet before you cut to k. A sort by score alone can "
                    "shuffle them.",
                    points=2,
                ),
            ],
        ),
        Answers(
            "q5",
            "A small corpus by hand",
            "tfidf#multiplying-the-two",
            [
                Number("q5_tf_and", "Count the uses in A, and all the words in A.", 0.005),
                Number("q5_idf_rain", "Count the documents that hold the whole word.", 0.005),
                Choice(
                    "q5_best_word",
                    ["the", "wind", "and", "rain"],
                    "Work out both factors for each of the four words, and multiply.",
                ),
            ],
        ),
        Answers(
            "q6",
            "Reading the table",
            "top-words#checking-a-score-by-hand",
            [
                Number("q6_recovery_score", "Take one entry from the row for 1934.", 0.000005),
                Number("q6_zero_everywhere", "When does a word that is present score 0?"),
            ],
            builds_on=["q1", "q2", "q3"],
        ),
        Answers(
            "q7",
            "Without the log",
            "why-the-log#dropping-the-log",
            [
                Number("q7_the_without_log", "Multiply its tf by the plain ratio.", 0.00005),
                Number("q7_recovery_without_log", "How many of the five contain it?", 0.00005),
            ],
            builds_on=["q1", "q2"],
        ),
        Answers(
            "q8",
            "What the results mean",
            "why-the-log#what-the-log-does",
            [
                Choice(
                    "q8_why_the_wins",
                    ["weight 0", "weight 1", "largest weight"],
                    "Work out the plain ratio for a word that is in every document.",
                ),
                Choice(
                    "q8_base_ten",
                    ["same words", "commoner words", "rarer words"],
                    "Compare np.log10 with np.log for a few ratios, by dividing one by the other.",
                ),
                Choice(
                    "q8_larger_corpus",
                    ["rises", "stays", "falls"],
                    "Which of the two factors looks at the other documents?",
                ),
            ],
        ),
    ]
