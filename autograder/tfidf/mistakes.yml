- id: tf-raw-count
  question: q1
  title: a count in place of a share
  hint: Ten uses in a short note say more than ten in a book. Does your result tell those apart?
  lesson: tfidf#term-frequency
  code: |
    def term_frequency(word, tokens):
        return tokens.count(word)

- id: tf-distinct-length
  question: q1
  title: distinct words as the length
  hint: The shares of all a document's words should add up to 1. Does your length count repeats?
  lesson: tfidf#the-usual-mistake
  code: |
    def term_frequency(word, tokens):
        return tokens.count(word) / len(set(tokens))

- id: tf-substring
  question: q1
  title: matching letters inside longer words
  hint: On strings, in and count look for letters, so they find "tea" in "steam". Compare whole words.
  lesson: tfidf#the-usual-mistake
  code: |
    def term_frequency(word, tokens):
        return sum(word in token for token in tokens) / len(tokens)

- id: tf-missing-word
  question: q1
  title: looking up a word that is not there
  hint: A table of counts has no entry for a word that was never used. That word still has a term frequency.
  lesson: tfidf#term-frequency
  code: |
    def term_frequency(word, tokens):
        return pd.Series(tokens).value_counts()[word] / len(tokens)

- id: idf-occurrences
  question: q2
  title: counting uses in place of documents
  hint: A document that says the word twice is still one document.
  lesson: tfidf#the-usual-mistake
  code: |
    def inverse_document_frequency(word, documents):
        return np.log(len(documents) / sum(tokens.count(word) for tokens in documents))

- id: idf-substring
  question: q2
  title: searching the text for letters
  hint: A document that only says "steam" does not contain the word "tea". Look among its tokens, not inside them.
  lesson: tfidf#the-usual-mistake
  code: |
    def inverse_document_frequency(word, documents):
        return np.log(len(documents) / sum(word in " ".join(tokens) for tokens in documents))

- id: idf-no-log
  question: q2
  title: no logarithm
  hint: A word that is in every document should get a weight of 0. What does it get from yours?
  lesson: why-the-log#what-the-log-does
  code: |
    def inverse_document_frequency(word, documents):
        return len(documents) / sum(word in tokens for tokens in documents)

- id: idf-base-ten
  question: q2
  title: a logarithm to base 10
  hint: Every weight is too small by the same factor. Which logarithm does ln stand for?
  lesson: tfidf#inverse-document-frequency
  code: |
    def inverse_document_frequency(word, documents):
        return np.log10(len(documents) / sum(word in tokens for tokens in documents))

- id: idf-upside-down
  question: q2
  title: the ratio upside down
  hint: Your weights are negative, and lowest for the rarest words. Why is it called inverse?
  lesson: tfidf#inverse-document-frequency
  code: |
    def inverse_document_frequency(word, documents):
        return np.log(sum(word in tokens for tokens in documents) / len(documents))

- id: idf-plus-one
  question: q2
  title: adding 1 to the count of documents
  hint: Some books do that to avoid dividing by 0. Here every word is in at least one document, and the formula has no 1.
  lesson: tfidf#inverse-document-frequency
  code: |
    def inverse_document_frequency(word, documents):
        return np.log(len(documents) / (1 + sum(word in d for d in documents)))

- id: idf-smoothed
  question: q2
  title: scikit-learn's smoothed weight
  hint: That variant adds 1 in three places. The formula in this book is plainer.
  lesson: why-the-log#why-the-library-gives-other-numbers
  code: |
    def inverse_document_frequency(word, documents):
        return np.log((1 + len(documents)) / (1 + sum(word in d for d in documents))) + 1

- id: table-raw-counts
  question: q3
  title: counts in place of term frequencies
  hint: A long document would outscore a short one just by being long. What is each row divided by?
  lesson: tfidf#term-frequency
  code: |
    def tfidf_table(documents):
        from collections import Counter

        counts = pd.DataFrame([Counter(tokens) for tokens in documents], dtype=float).fillna(0)
        return counts * np.log(len(counts) / (counts > 0).sum())

- id: table-column-shares
  question: q3
  title: dividing by the total of each word
  hint: A term frequency is a share of one document. Do your rows add up to 1 before the idf, or your columns?
  lesson: tfidf#letting-a-library-count
  code: |
    def tfidf_table(documents):
        from collections import Counter

        counts = pd.DataFrame([Counter(tokens) for tokens in documents], dtype=float).fillna(0)
        return counts / counts.sum() * np.log(len(counts) / (counts > 0).sum())

- id: table-occurrences
  question: q3
  title: uses in place of documents
  hint: Adding up a column of counts gives all the uses of a word. The idf asks in how many rows it occurs.
  lesson: tfidf#inverse-document-frequency
  code: |
    def tfidf_table(documents):
        from collections import Counter

        counts = pd.DataFrame([Counter(tokens) for tokens in documents], dtype=float).fillna(0)
        tf = counts.div(counts.sum(axis=1), axis=0)
        return tf * np.log(len(counts) / counts.sum())

- id: table-no-log
  question: q3
  title: no logarithm in the table
  hint: A word that is in every document should score 0, and yours keeps its whole term frequency.
  lesson: why-the-log#what-the-log-does
  code: |
    def tfidf_table(documents):
        from collections import Counter

        counts = pd.DataFrame([Counter(tokens) for tokens in documents], dtype=float).fillna(0)
        tf = counts.div(counts.sum(axis=1), axis=0)
        return tf * len(counts) / (counts > 0).sum()

- id: table-gaps
  question: q3
  title: NaN for a word that a document lacks
  hint: pandas leaves a gap where it was given no count. What is the term frequency of a word that is not there?
  lesson: tfidf#letting-a-library-count
  code: |
    def tfidf_table(documents):
        from collections import Counter

        counts = pd.DataFrame([Counter(tokens) for tokens in documents], dtype=float)
        tf = counts.div(counts.sum(axis=1), axis=0)
        return tf * np.log(len(counts) / (counts > 0).sum())

- id: table-transposed
  question: q3
  title: words as rows
  hint: Your table is on its side. Each document is a case, and each word is a feature of it.
  lesson: tfidf#letting-a-library-count
  code: |
    def tfidf_table(documents):
        from collections import Counter

        counts = pd.DataFrame([Counter(tokens) for tokens in documents], dtype=float).fillna(0)
        tf = counts.div(counts.sum(axis=1), axis=0)
        return (tf * np.log(len(counts) / (counts > 0).sum())).T

- id: table-library-formula
  question: q3
  title: scikit-learn's formula
  hint: TfidfVectorizer smooths the ratio, adds 1 and rescales each row. That is another variant, and not the one in this book.
  lesson: why-the-log#why-the-library-gives-other-numbers
  code: |
    def tfidf_table(documents):
        from collections import Counter

        counts = pd.DataFrame([Counter(tokens) for tokens in documents], dtype=float).fillna(0)
        weighted = counts * (np.log((1 + len(counts)) / (1 + (counts > 0).sum())) + 1)
        return weighted.div(np.sqrt((weighted**2).sum(axis=1)), axis=0)

- id: table-library-defaults
  question: q3
  title: TfidfVectorizer with its defaults
  hint: The library uses another variant of the formula, and also drops or splits some words. It is no answer key for this one.
  lesson: why-the-log#why-the-library-gives-other-numbers
  # What TfidfVectorizer() gives. Importing it would slow every start of the grader.
  code: |
    def tfidf_table(documents):
        import re
        from collections import Counter

        words = [re.findall(r"\w\w+", " ".join(tokens)) for tokens in documents]
        counts = pd.DataFrame([Counter(found) for found in words], dtype=float).fillna(0)
        weighted = counts * (np.log((1 + len(counts)) / (1 + (counts > 0).sum())) + 1)
        return weighted.div(np.sqrt((weighted**2).sum(axis=1)), axis=0)

- id: table-library-tokens
  question: q3
  title: cutting the text into words again
  hint: By default CountVectorizer drops one-letter words and splits at apostrophes. Your documents are already cut into words.
  lesson: tfidf#letting-a-library-count
  code: |
    def tfidf_table(documents):
        import re
        from collections import Counter

        words = [re.findall(r"\w\w+", " ".join(tokens)) for tokens in documents]
        counts = pd.DataFrame([Counter(found) for found in words], dtype=float).fillna(0)
        tf = counts.div(counts.sum(axis=1), axis=0)
        return tf * np.log(len(counts) / (counts > 0).sum())

- id: top-lowest-first
  question: q4
  title: the lowest words first
  hint: These words sum up the document worst. Which way does a sort run unless you tell it otherwise?
  lesson: top-words#scoring-every-word
  code: |
    def top_words(scores, k):
        return sorted(scores.index, key=lambda word: (scores[word], word))[:k]

- id: top-scores-returned
  question: q4
  title: the scores in place of the words
  hint: You have the right entries. In a Series, where are the words kept?
  lesson: top-words#scoring-every-word
  code: |
    def top_words(scores, k):
        return scores.nlargest(k)

- id: top-series-returned
  question: q4
  title: the sorted Series in place of its words
  hint: Your entries and their order are right. In a Series, where are the words kept?
  lesson: top-words#scoring-every-word
  code: |
    def top_words(scores, k):
        return scores.sort_index().sort_values(ascending=False, kind="stable").head(k)

- id: top-ties-as-they-came
  question: q4
  title: ties left in the order they came
  hint: Equal scores stay as the Series had them, so the summary depends on the order of your columns. What should settle a tie?
  lesson: why-the-log#dropping-the-log
  code: |
    def top_words(scores, k):
        return sorted(scores.index, key=lambda word: -scores[word])[:k]

- id: top-ties-reversed
  question: q4
  title: ties in reverse alphabetical order
  hint: Reversing a whole sort reverses its ties too. The scores and the words must run in opposite directions.
  lesson: top-words#scoring-every-word
  code: |
    def top_words(scores, k):
        return sorted(scores.index, key=lambda word: (scores[word], word), reverse=True)[:k]

- id: top-cut-before-ties
  question: q4
  title: cutting to k before settling ties
  hint: A tie can straddle the cut, and then the alphabet decides who gets in. Which of your steps comes first?
  lesson: top-words#scoring-every-word
  code: |
    def top_words(scores, k):
        best = sorted(scores.index, key=lambda word: -scores[word])[:k]
        return sorted(best, key=lambda word: (-scores[word], word))

- id: hand-distinct-length
  question: q5
  title: distinct words as the length
  hint: The length of a document counts every word, each time it is used.
  lesson: tfidf#the-usual-mistake
  code: |
    q5_tf_and = corpus[0].count("and") / len(set(corpus[0]))

- id: hand-uses-for-documents
  question: q5
  title: counting too many documents
  hint: A document counts once, however often it says the word, and only if the whole word is there.
  lesson: tfidf#the-usual-mistake
  code: |
    q5_idf_rain = np.log(len(corpus) / (document_counts["rain"] + 1))

- id: hand-base-ten
  question: q5
  title: a logarithm to base 10
  hint: On a calculator, log and ln are different keys.
  lesson: tfidf#inverse-document-frequency
  code: |
    q5_idf_rain = np.log10(len(corpus) / document_counts["rain"])

- id: hand-most-frequent
  question: q5
  title: choosing by count alone
  hint: That word is common in A. Is it rare in the corpus?
  lesson: tfidf#three-tiny-documents
  code: |
    q5_best_word = "the"

- id: addresses-tf-only
  question: q6
  title: the term frequency alone
  hint: That is the word's share of the address. A score has a second factor.
  lesson: top-words#checking-a-score-by-hand
  code: |
    q6_recovery_score = term_frequency("recovery", addresses[3])

- id: addresses-zero-somewhere
  question: q6
  title: counting words with a 0 in any row
  hint: A word scores 0 wherever it is absent, so nearly every column has one. The question asks about whole columns.
  lesson: tfidf#letting-a-library-count
  code: |
    q6_zero_everywhere = len(set().union(*addresses))

- id: addresses-zero-somewhere-in-table
  question: q6
  title: counting columns with a 0 in any row
  hint: Every column of the table has a 0 somewhere. The question asks for the columns that hold nothing else.
  lesson: tfidf#letting-a-library-count
  code: |
    from collections import Counter
    from itertools import chain

    q6_zero_everywhere = sum(count >= 5 for count in Counter(chain(*addresses)).values())

- id: addresses-log-kept
  question: q7
  title: keeping the logarithm
  hint: That is the ordinary score. Your idf function has the log built in, and this question leaves it out.
  lesson: why-the-log#dropping-the-log
  code: |
    q7_the_without_log = 0
    q7_recovery_without_log = term_frequency("recovery", addresses[3]) * np.log(5)

- id: addresses-ratio-dropped
  question: q7
  title: dropping the ratio along with the log
  hint: That is the term frequency alone. Only the logarithm goes, and what was inside it stays.
  lesson: why-the-log#dropping-the-log
  code: |
    q7_recovery_without_log = term_frequency("recovery", addresses[3])

- id: meaning-common-weighs-most
  question: q8
  title: taking a high score for a high weight
  hint: A score has two factors. Which of them is large for "the"?
  lesson: why-the-log#what-the-log-does
  code: |
    q8_why_the_wins = "largest weight"

- id: meaning-score-is-fixed
  question: q8
  title: taking a score to belong to one document alone
  hint: The address has not changed, so its term frequencies have not. What about the other factor?
  lesson: tfidf#what-a-score-means
  code: |
    q8_larger_corpus = "stays"
