// Checks drill answers and switches explorer states. All data is embedded in the page's HTML.
(() => {
  const MESSAGES = {
    empty: "Give an answer here, then check it.",
    unparsable: "That cannot be read as a number. Type one such as 12, -0.75 or 2/3.",
    close: "Keep more digits as you work, and round only at the end.",
    unknownMistake: "Go through the steps again, or open the worked solution.",
  };
  // An answer within this multiple of the tolerance is reported as a rounding error.
  const CLOSE_TOLERANCE_FACTOR = 8;
  const DECIMAL_SOURCE = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?`;
  const FRACTION_PATTERN = new RegExp(`^([+-]?)(${DECIMAL_SOURCE})(?:/(${DECIMAL_SOURCE}))?$`, "i");
  const MIXED_NUMBER_PATTERN = /^([+-]?)(\d+) (\d+)\/(\d+)$/;
  const THOUSANDS_PATTERN = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
  // Captures the number and the unit of an answer such as "x = 3/2 mpg".
  const ANSWER_PATTERN = /^(?:[^=≈\d]*[=≈])?\s*(.*?)\s*((?:[%\p{L}][\p{L} /.]*)?)$/u;
  // Units are ignored, but these suffixes change the value, so they make an answer unparsable.
  const MULTIPLIER_PATTERN =
    /\b(k|hundred|thousand|[mb]illion|half|halves|thirds?|quarters?|squared|pi|e|x)s?\b/i;

  const stripOuterParentheses = (text) => text.replace(/^([+-]?)\((.*)\)$/, "$1$2");

  // Parses a decimal, a fraction or a mixed number. Returns NaN for any other text.
  function parseNumber(text) {
    // Spaces between digits are kept, so that "1 1/2" is not parsed as 11/2.
    const compactText = text.replace(/ *([/+()-]) */g, "$1");
    const mixedMatch = stripOuterParentheses(compactText).match(MIXED_NUMBER_PATTERN);
    if (mixedMatch) {
      const [, sign, integer, numerator, denominator] = mixedMatch;
      return Number(`${sign}1`) * (Number(integer) + numerator / denominator);
    }
    // Parentheses are allowed around the numerator, the denominator or the whole fraction.
    const fractionText = compactText.replace(/(^[+-]?|\/)\(([^()/]*)\)(?=\/|$)/g, "$1$2");
    const fractionMatch = stripOuterParentheses(fractionText).match(FRACTION_PATTERN);
    if (!fractionMatch) return NaN;
    const [, sign, numerator, denominator = 1] = fractionMatch;
    return (Number(`${sign}1`) * numerator) / denominator;
  }

  // Returns every value that the input can denote. "1,500" and "50%" each have two values.
  function parseCandidateValues(input) {
    const normalizedInput = input
      .replace(/[¼-¾⅐-⅞]/g, " $&")
      .normalize("NFKC")
      .replace(/[−–—‐]/g, "-")
      .replace("⁄", "/");
    const [, quantity, unit] = normalizedInput.trim().match(ANSWER_PATTERN);
    if (MULTIPLIER_PATTERN.test(unit)) return [];
    const numberText = quantity.replace(/[$£€]/, "").replace(/\s+/g, " ");
    const candidates = [numberText.replaceAll(",", ".")];
    if (THOUSANDS_PATTERN.test(numberText)) candidates.unshift(numberText.replaceAll(",", ""));
    const values = candidates.map(parseNumber).filter(Number.isFinite);
    return unit.startsWith("%") ? values.flatMap((value) => [value, value / 100]) : values;
  }

  function getStorage() {
    try {
      return localStorage;
    } catch {
      // Access throws if the browser blocks cookies. Each visit then starts at problem 1.
      return { getItem() {}, setItem() {} };
    }
  }

  function typesetMath(element) {
    // A no-op until MathJax has loaded. MathJax typesets the whole page on startup.
    window.MathJax?.typesetPromise?.([element]);
  }

  // Returns the feedback for one blank, as { status, heading, hint }.
  function evaluateAnswer(blank, input, tolerance) {
    if (!input.trim()) return { status: "unparsed", hint: MESSAGES.empty };
    const getError = (value) => Math.abs(value - blank.dataset.answer);
    const [value] = parseCandidateValues(input).sort((a, b) => getError(a) - getError(b));
    if (value === undefined) return { status: "unparsed", hint: MESSAGES.unparsable };
    if (getError(value) <= tolerance) return { status: "correct", heading: "Right." };
    const mistakeTemplate = [...blank.querySelectorAll("template")].find(
      (template) => Math.abs(value - template.dataset.value) <= tolerance,
    );
    if (mistakeTemplate) {
      const hint = mistakeTemplate.content.cloneNode(true);
      return { status: "incorrect", heading: "Not yet.", hint };
    }
    if (getError(value) <= CLOSE_TOLERANCE_FACTOR * tolerance) {
      return { status: "incorrect", heading: "Close.", hint: MESSAGES.close };
    }
    return { status: "incorrect", heading: "Not yet.", hint: MESSAGES.unknownMistake };
  }

  function checkProblem(problem) {
    const tolerance = Number(problem.dataset.tolerance);
    const fields = [...problem.querySelectorAll("input, select")];
    // Empty fields are skipped, so that a student can check one step at a time.
    const filledFields = fields.filter((field) => field.value.trim());
    for (const field of filledFields.length ? filledFields : fields.slice(0, 1)) {
      const blank = field.closest(".drill-blank");
      const { status, heading = "", hint = "" } = evaluateAnswer(blank, field.value, tolerance);
      const headingElement = document.createElement("strong");
      headingElement.textContent = heading;
      const feedbackElement = document.createElement("div");
      feedbackElement.className = `feedback ${status}`;
      feedbackElement.append(headingElement, " ", hint);
      blank.querySelector("[role=status]").replaceChildren(feedbackElement);
      field.setAttribute("aria-invalid", status !== "correct");
    }
    typesetMath(problem);
  }

  function initializeDrill(form) {
    const problemTemplates = form.querySelectorAll(":scope > template");
    const getProblem = () => form.querySelector(".drill-problem");
    // The stored value is the index of the first problem that is neither solved nor skipped.
    const storage = getStorage();
    const storageKey = `${location.pathname}#${form.id}`;
    let problemIndex = 0;

    function showProblem(index) {
      problemIndex = index % problemTemplates.length;
      window.MathJax?.typesetClear?.([getProblem()]);
      getProblem().replaceWith(problemTemplates[problemIndex].content.cloneNode(true));
      typesetMath(getProblem());
    }

    const storedIndex = Number(storage.getItem(storageKey));
    if (storedIndex) showProblem(storedIndex);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      checkProblem(getProblem());
      const isSolved = !form.querySelector(".drill-blank:not(:has(.correct))");
      if (isSolved) storage.setItem(storageKey, problemIndex + 1);
    });
    form.addEventListener("input", ({ target }) => {
      target.removeAttribute("aria-invalid");
      target.closest(".drill-blank").querySelector("[role=status]").replaceChildren();
    });
    form.addEventListener("click", ({ target }) => {
      if (!target.matches("button[type=button]")) return;
      showProblem(problemIndex + 1);
      storage.setItem(storageKey, problemIndex);
      form.querySelector(".drill-question").focus();
    });
  }

  function initializeExplorer(form) {
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", () => {
      for (const slider of form.querySelectorAll("[type=range]")) {
        const label = JSON.parse(slider.dataset.labels)[slider.value];
        slider.setAttribute("aria-valuetext", label);
        slider.nextElementSibling.textContent = label;
      }
      const optionIndexes = [...new FormData(form).values()].join();
      const stateTemplate = form.querySelector(`template[data-option-indexes="${optionIndexes}"]`);
      const [figures, summary] = stateTemplate.content.cloneNode(true).children;
      form.querySelector(".explorer-figures").replaceChildren(...figures.children);
      form.querySelector(".explorer-summary").replaceChildren(...summary.children);
    });
  }

  document.querySelectorAll(".practice.drill form").forEach(initializeDrill);
  document.querySelectorAll(".practice.explorer form").forEach(initializeExplorer);
})();
