// The search page. MiniSearch ranks SEARCH_DOCUMENTS, which search.py writes.
(() => {
  const MAX_RESULTS = 30;
  const EXCERPT_WORD_COUNT = 36;
  const FIELD_BOOSTS = { title: 3, pageTitle: 1.5, text: 1, keywords: 0.5 };
  // Down-ranks assignments and glossary entries, which mention a term but are not its lesson.
  const INCIDENTAL_DOCUMENT_BOOST = 0.5;
  // The minimum word lengths for spelling correction at edit distances 1 and 2.
  const MIN_LENGTH_FOR_ONE_EDIT = 4;
  const MIN_LENGTH_FOR_TWO_EDITS = 8;
  // These rules map British and American spellings to one form, in both documents and queries.
  const SPELLING_RULES = [
    [/([iy])z(?=[eai])/, "$1s"], // standardize, analyze
    [/(?<=...)our/, "or"], // neighbour
    [/(?<=[nem]t|li?t|b)r(?:e|(ed|ing)|e(s))$/, "er$1$2"], // centring, metres
    [/(?<=e)ll(?=ed|ing|er)/, "l"], // modelling
    [/ence(?=s?$)/, "ense"], // licence
    [/^grey/, "gray"],
  ];
  const STOP_WORDS = new Set("a an and are do does for how i in is of the to what why".split(" "));

  // Text analysis

  const stemmer = new PorterStemmer();
  const stemCache = new Map();

  function stemWord(word) {
    if (!stemCache.has(word)) {
      const respelledWord = SPELLING_RULES.reduce((text, rule) => text.replace(...rule), word);
      stemCache.set(word, stemmer.stemWord(respelledWord) || word);
    }
    return stemCache.get(word);
  }

  function splitWords(text) {
    const foldedText = text.normalize("NFKD").replace(/\p{M}|['’]s\b/gu, "").toLowerCase();
    return foldedText.match(/[\p{L}\d]+/gu) ?? [];
  }

  // Also emits each hyphenated compound as one word, so that "tfidf" matches "TF-IDF".
  function tokenizeText(text) {
    const compounds = text.match(/\p{L}+(?:-\p{L}+)+/gu) ?? [];
    return [...splitWords(text), ...compounds.map((compound) => splitWords(compound).join(""))];
  }

  function removeStopWords(words) {
    const contentWords = words.filter((word) => !STOP_WORDS.has(word));
    return contentWords.length ? contentWords : words;
  }

  // Two names are equal if they share a key, regardless of inflection, spacing and hyphens.
  function getNameKeys(words) {
    return [removeStopWords(words).map(stemWord).join(" "), stemWord(words.join(""))];
  }

  // Indexes

  const documents = SEARCH_DOCUMENTS.map((record, id) => ({
    ...record,
    id,
    url: record.anchor ? `${record.page}#${record.anchor}` : record.page,
    isGlossaryEntry: "names" in record,
    nameKeys: (record.names ?? [record.title]).map(splitWords).flatMap(getNameKeys),
  }));
  const fields = Object.keys(FIELD_BOOSTS);
  const documentIndex = new MiniSearch({ fields, tokenize: tokenizeText, processTerm: stemWord });
  documentIndex.addAll(documents);

  // Completions and corrections come from unstemmed words, so that they can be displayed.
  const wordCounts = new Map();
  for (const record of documents) {
    for (const word of fields.flatMap((field) => tokenizeText(record[field] ?? ""))) {
      wordCounts.set(word, (wordCounts.get(word) ?? 0) + 1);
    }
  }
  const indexedStems = new Set([...wordCounts.keys()].map(stemWord));
  const wordIndex = new MiniSearch({ fields: ["id"] });
  wordIndex.addAll([...wordCounts.keys()].map((id) => ({ id })));
  const findWords = (word, options) => wordIndex.search(word, options).map(({ id }) => id);

  // Query processing

  function findDocumentsByName(words) {
    const keys = getNameKeys(words);
    return documents.filter(({ nameKeys }) => keys.some((key) => nameKeys.includes(key)));
  }

  // Returns the word if it is indexed, or else the indexed words that start with it.
  function findCompletions(word) {
    return indexedStems.has(stemWord(word)) ? [word] : findWords(word, { prefix: true });
  }

  // Returns the nearest indexed word, or `word` itself if it needs no correction or has none.
  function correctWord(word) {
    if (word.length < MIN_LENGTH_FOR_ONE_EDIT || findCompletions(word).length) return word;
    const sortLetters = (text) => [...text].sort().join("");
    const isTransposition = (candidate) => sortLetters(candidate) === sortLetters(word);
    // MiniSearch counts a transposition as two edits. This function counts it as one edit.
    const withinTwoEdits = findWords(word, { fuzzy: 2 });
    let candidates = [...findWords(word, { fuzzy: 1 }), ...withinTwoEdits.filter(isTransposition)];
    if (!candidates.length && word.length >= MIN_LENGTH_FOR_TWO_EDITS) candidates = withinTwoEdits;
    return candidates.sort((a, b) => wordCounts.get(b) - wordCounts.get(a))[0] ?? word;
  }

  const buildAndQuery = (queries) => ({ combineWith: "AND", queries });
  const buildOrQuery = (queries) => ({ combineWith: "OR", queries });

  // Returns a query for the glossary term of which `words` is an abbreviation or synonym, if any.
  function buildSynonymQueries(words) {
    const getStems = (termWords) => removeStopWords(termWords).map(stemWord).join(" ");
    return findDocumentsByName(words)
      .filter(({ isGlossaryEntry }) => isGlossaryEntry)
      .map(({ names: [term] }) => splitWords(term))
      .filter((termWords) => getStems(termWords) !== getStems(words))
      .map((termWords) => buildAndQuery(removeStopWords(termWords)));
  }

  function buildQuery(words) {
    const wordQueries = removeStopWords(words).map((word) =>
      buildOrQuery([word, ...findCompletions(word), ...buildSynonymQueries([word])]),
    );
    if (words.length === 1) return wordQueries[0];
    // The concatenation makes "over fitting" match "overfitting".
    return buildOrQuery([
      buildAndQuery(wordQueries),
      words.join(""),
      ...buildSynonymQueries(words),
    ]);
  }

  // Returns { record, matchedStems } objects, in descending order of relevance.
  function searchDocuments(words) {
    if (!words.length) return [];
    const matches = documentIndex.search(buildQuery(words), {
      boost: FIELD_BOOSTS,
      boostDocument: (id) => {
        const { page, isGlossaryEntry } = documents[id];
        return isGlossaryEntry || page.startsWith("exercises/") ? INCIDENTAL_DOCUMENT_BOOST : 1;
      },
    });
    const stemsById = new Map(matches.map(({ id, terms }) => [id, terms]));
    // A glossary entry with the query as a name ranks first, then the section at its lessonUrl,
    // then sections with the query as their title.
    const namedDocuments = findDocumentsByName(words);
    const entries = namedDocuments.filter(({ isGlossaryEntry }) => isGlossaryEntry);
    const lessons = documents.filter(({ url }) => entries.some((entry) => entry.lessonUrl === url));
    const rankedDocuments = matches.map(({ id }) => documents[id]);
    return [...new Set([...entries, ...lessons, ...namedDocuments, ...rankedDocuments])].map(
      (record) => ({ record, matchedStems: stemsById.get(record.id) ?? [] }),
    );
  }

  // Rendering

  function createElement(tagName, properties, ...children) {
    const element = Object.assign(document.createElement(tagName), properties);
    element.append(...children);
    return element;
  }

  // Returns the index of the sentence start that is followed by the most distinct matches.
  function findExcerptStart(tokens, matchesByToken) {
    const sentenceStarts = [...tokens.keys()].filter(
      (index) => index === 0 || /[.?:]$/.test(tokens[index - 1]),
    );
    const countMatches = (start) =>
      new Set(matchesByToken.slice(start, start + EXCERPT_WORD_COUNT / 2).flat()).size;
    return sentenceStarts.reduce((a, b) => (countMatches(b) > countMatches(a) ? b : a), 0);
  }

  function renderExcerpt({ text, isGlossaryEntry }, matchedStems) {
    const tokens = text.match(/(?:\\\(.*?\\\)|\S)+/g) ?? []; // An equation is a single token.
    const matchesByToken = tokens.map((token) =>
      tokenizeText(token)
        .map(stemWord)
        .filter((stem) => matchedStems.includes(stem)),
    );
    const start = isGlossaryEntry ? 0 : findExcerptStart(tokens, matchesByToken);
    const end = isGlossaryEntry ? tokens.length : start + EXCERPT_WORD_COUNT;
    const children = tokens.slice(start, end).flatMap((token, offset) => {
      const isMatch = matchesByToken[start + offset].length > 0;
      return [isMatch ? createElement("mark", {}, token) : token, " "];
    });
    return createElement("p", {}, ...children, end < tokens.length ? "…" : "");
  }

  function renderResult({ record, matchedStems }) {
    const link = createElement("a", { href: record.url }, record.title);
    const pageTitle = createElement("small", {}, record.anchor ? record.pageTitle : "");
    return createElement("li", {}, link, " ", pageTitle, renderExcerpt(record, matchedStems));
  }

  function formatStatus(resultCount, typedWords, correctedWords) {
    if (resultCount === 0) return "Nothing found. Try fewer words, or other ones.";
    const corrections = typedWords.flatMap((word, index) =>
      word === correctedWords[index] ? [] : [`Corrected “${word}” to “${correctedWords[index]}”.`],
    );
    let countText = resultCount === 1 ? "1 result" : `${resultCount} results`;
    if (resultCount > MAX_RESULTS) countText = `The best ${MAX_RESULTS} of ${countText}`;
    return [...corrections, countText].join(" ");
  }

  const form = document.getElementById("search");
  const resultList = document.getElementById("search-results");
  const statusElement = document.getElementById("search-status");

  function updateResults() {
    const query = form.q.value.trim();
    const typedWords = splitWords(query);
    const isExactName = typedWords.length > 0 && findDocumentsByName(typedWords).length > 0;
    const correctedWords = isExactName ? typedWords : typedWords.map(correctWord);
    const results = searchDocuments(correctedWords);
    window.MathJax?.typesetClear?.([resultList]);
    resultList.replaceChildren(...results.slice(0, MAX_RESULTS).map(renderResult));
    window.MathJax?.typesetPromise?.([resultList]);
    statusElement.textContent = query && formatStatus(results.length, typedWords, correctedWords);
    history.replaceState(null, "", `?${new URLSearchParams({ q: query })}`);
  }

  form.q.value = new URLSearchParams(location.search).get("q") ?? "";
  form.addEventListener("input", updateResults);
  form.addEventListener("submit", (event) => event.preventDefault());
  updateResults();
  if (!form.q.value) form.q.focus();
})();
