// Grades one question for every student. Shortcuts update the page optimistically, and save
// requests are sent sequentially.
const getElement = (id) => document.getElementById(id);
const articles = [...getElement("answers").children];
const rubricInputs = [...getElement("rubric").children].map((row) => [...row.querySelectorAll("input")]);
const COMMENT_KEYS = "qwert";
const UNREACHABLE_MESSAGE =
  "featurebook mark is not answering, so grading is paused. Start it again, and open its new link.";

let state = JSON.parse(getElement("panel").dataset.state);
let currentIndex = 0;
let previousScore = null; // The most recently displayed answer that has a score.
let isExcludingItem = false; // The previous key was "-".
let isOffline = false;
let requestQueue = Promise.resolve();
let pendingRequestCount = 0;
const pendingEdits = new Map(); // Optimistic edits by answer key, until the server replies.

const getKey = (index = currentIndex) => articles[index].dataset.key;
const getAnswer = (index = currentIndex) => ({
  ...state.answers[getKey(index)],
  ...pendingEdits.get(getKey(index))?.fields,
});
const isPending = (answer) => (answer.points === null && answer.needsManualGrade) || answer.isStale;
const splitLines = (text) => text.split("\n").filter(Boolean);
const focusAnswer = () => articles[currentIndex].querySelector("h2").focus({ preventScroll: true });

function describeScore({ points, autoScore, maxScore, needsManualGrade }) {
  if (points !== null) return `${points} of ${maxScore} points`;
  const automatic = `The tests gave ${autoScore} of ${maxScore}`;
  if (!needsManualGrade) return automatic;
  return autoScore ? `${automatic}. The rest is not graded yet` : "Not graded yet";
}

function setText(id, text) {
  if (getElement(id).textContent !== text) getElement(id).textContent = text;
}

function setValueUnlessFocused(input, value) {
  if (input !== document.activeElement) input.value = value;
}

function renderPanel() {
  const answer = getAnswer();
  const pendingCount = articles.filter((_, index) => isPending(getAnswer(index))).length;
  setText("score", describeScore(answer));
  setText("zero-label", answer.autoScore ? "No more points" : "No points");
  setText("count", pendingCount ? `${pendingCount} of ${articles.length} left to grade.` : "All are graded.");
  setText("rubric-warning", state.rubricWarning);
  if (pendingRequestCount) setText("saving", "Saving…");
  else setText("saving", getElement("error").textContent ? "" : "Saved.");
  getElement("progress").value = articles.length - pendingCount;
  getElement("stale").hidden = !answer.isStale;
  getElement("controls").disabled = isOffline;
  setValueUnlessFocused(getElement("points"), answer.points ?? "");
  setValueUnlessFocused(getElement("comment"), answer.reason);
  rubricInputs.forEach(([checkbox, pointsInput], index) => {
    checkbox.checked = answer.earned.includes(state.rubric[index].text);
    setValueUnlessFocused(pointsInput, state.rubric[index].points);
  });
  renderComments(splitLines(answer.reason));
}

// Comments are only appended, so their keyboard shortcuts are stable until the page is reloaded.
function renderComments(selectedComments) {
  const list = getElement("comments");
  const listed = [...list.querySelectorAll("span")].map((span) => span.textContent);
  for (const text of new Set([...state.comments, ...selectedComments])) {
    if (listed.includes(text)) continue;
    const row = getElement("comment-template").content.cloneNode(true);
    const key = COMMENT_KEYS[list.children.length];
    row.querySelector("span").textContent = text;
    if (key) row.querySelector("kbd").textContent = key;
    else row.querySelector("kbd").remove();
    row.querySelector("button").addEventListener("click", () => toggleComment(text));
    list.append(row);
  }
  for (const button of list.querySelectorAll("button")) {
    button.ariaPressed = selectedComments.includes(button.querySelector("span").textContent);
  }
}

function findNextPendingIndex() {
  const indexes = articles.map((_, offset) => (currentIndex + 1 + offset) % articles.length);
  return indexes.find((index) => isPending(getAnswer(index))) ?? currentIndex;
}

function showAnswer(index) {
  if (!articles[index]) return;
  if (getAnswer().points !== null) previousScore = getAnswer();
  articles[currentIndex].hidden = true;
  currentIndex = index;
  articles[currentIndex].hidden = false;
  getElement("extra-credit").checked = false;
  focusAnswer();
  scrollTo(0, 0);
  for (const nearbyIndex of [currentIndex, findNextPendingIndex(), currentIndex + 1, currentIndex + 2]) {
    const figure = articles[nearbyIndex]?.querySelector("img:not([src])");
    if (figure) figure.src = figure.dataset.src;
    figure?.decode().catch(() => {}); // The browser shows a damaged figure as broken.
  }
  history.replaceState(null, "", `#${getKey()}`);
  getElement("names").hash = getKey();
  renderPanel();
}

// Queues a request. `buildBody` is called when the request is sent. If it is null, the request is a
// GET.
function sendRequest(buildBody, handleReply) {
  pendingRequestCount += 1;
  requestQueue = requestQueue.then(async () => {
    const headers = { "Content-Type": "application/json" };
    const options = buildBody ? { method: "POST", headers, body: JSON.stringify(buildBody()) } : { headers };
    const reply = await fetch(`${location.pathname}/scores`, options)
      .then((response) => response.json())
      .catch(() => ({ error: UNREACHABLE_MESSAGE }));
    const wasOffline = isOffline;
    isOffline = reply.error === UNREACHABLE_MESSAGE;
    if (wasOffline && !isOffline) setText("error", "");
    if (reply.answers) state = reply;
    if (reply.exportError && !reply.error) {
      setText("error", `Saved, but grades.csv is not up to date. ${reply.exportError}`);
    }
    pendingRequestCount -= 1;
    handleReply(reply, wasOffline);
    renderPanel();
  });
}

function saveScore(changes, flags = {}) {
  const index = currentIndex;
  const key = getKey();
  const { points, earned, reason } = { ...getAnswer(), ...changes };
  const edit = pendingEdits.get(key) ?? { version: state.answers[key].version };
  const fields = { points, earned, reason, isStale: false };
  edit.fields = fields;
  pendingEdits.set(key, edit);
  setText("error", "");
  sendRequest(
    () => ({ ...fields, ...flags, key, version: edit.version }),
    (reply, wasOffline) => {
      if (!reply.error) edit.version = state.answers[key].version;
      if (edit.fields === fields) pendingEdits.delete(key);
      if (!reply.error || (wasOffline && isOffline)) return;
      setText("error", `Answer ${index + 1} was not saved. ${reply.error}`);
      showAnswer(index);
    },
  );
  renderPanel();
}

function saveItems(earned) {
  const { autoScore, maxScore } = getAnswer();
  const earnedItems = state.rubric.filter((item) => earned.includes(item.text));
  const sum = earnedItems.reduce((total, item) => total + item.points, autoScore);
  saveScore({ earned, points: Number(Math.min(Math.max(sum, 0), maxScore).toFixed(5)) });
}

function saveTypedPoints() {
  const text = getElement("points").value.trim().replace(",", ".");
  const points = text === "" ? null : Number(text);
  if (Number.isNaN(points)) {
    setText("error", `Not saved: "${text}" is not a number such as 1.5.`);
    renderPanel();
  } else {
    saveScore({ earned: [], points }, { isExtraCredit: getElement("extra-credit").checked });
  }
}

// Saving a comment must not confirm a stale score, so stale `points` and `earned` are cleared.
function saveComment(reason) {
  saveScore(getAnswer().isStale ? { reason, points: null, earned: [] } : { reason });
}

const toggleValue = (list, value) => (list.includes(value) ? list.filter((v) => v !== value) : [...list, value]);
const toggleItem = (index) => saveItems(toggleValue(getAnswer().earned, state.rubric[index].text));
const toggleComment = (text) => saveComment(toggleValue(splitLines(getAnswer().reason), text).join("\n"));
const listPositiveItems = () => state.rubric.filter((item) => item.points >= 0).map((item) => item.text);
const showNextPendingAnswer = () => showAnswer(findNextPendingIndex());

const keyHandlers = {
  f() {
    if (state.rubric.length) saveItems(listPositiveItems());
    else saveScore({ earned: [], points: getAnswer().maxScore });
    showNextPendingAnswer();
  },
  0() {
    saveItems([]);
    showNextPendingAnswer();
  },
  s() {
    if (!previousScore) return;
    saveScore(previousScore);
    showNextPendingAnswer();
  },
  y() {
    if (!getAnswer().isStale) return;
    saveScore({}, { isConfirmation: true });
    showNextPendingAnswer();
  },
  x: () => saveScore({ earned: [], points: null, reason: "" }),
  p() {
    getElement("points").focus();
    getElement("points").select();
  },
  c: () => getElement("comment").focus(),
  n: () => requestQueue.then(() => getElement("names").click()),
  j: () => showAnswer(currentIndex + 1),
  k: () => showAnswer(currentIndex - 1),
  Enter: showNextPendingAnswer,
  "-": () => (isExcludingItem = true),
};
rubricInputs.slice(0, 9).forEach((_, index) => {
  keyHandlers[index + 1] = (isExcluded) => {
    if (!isExcluded) return toggleItem(index);
    saveItems(listPositiveItems().filter((text) => text !== state.rubric[index].text));
    showNextPendingAnswer();
  };
});
[...COMMENT_KEYS].forEach((key, index) => {
  keyHandlers[key] = () => getElement("comments").children[index]?.querySelector("button").click();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || key === "Shift") return;
  if (target.matches("textarea, [inputmode]")) {
    if (key === "Escape" || (key === "Enter" && !event.shiftKey)) {
      event.preventDefault();
      focusAnswer();
    }
    return;
  }
  const isActivatingControl = key === "Enter" && target.matches("a, button, summary");
  if (isOffline || !getElement("shortcuts").checked || isActivatingControl) return;
  const handler = keyHandlers[key] ?? keyHandlers[key.toLowerCase()];
  const isExcluded = isExcludingItem;
  isExcludingItem = false;
  if (!handler) return;
  event.preventDefault();
  // Key auto-repeat applies only to navigation (j and k).
  if (!event.repeat || "jk".includes(key)) handler(isExcluded);
});

// Move the focus after a mouse click, so that Enter does not activate the button again.
getElement("panel").addEventListener("click", (event) => {
  const isMouseClick = event.detail > 0;
  if (isMouseClick && event.target.closest("button")) focusAnswer();
});
for (const button of document.querySelectorAll("[data-shortcut]")) {
  button.addEventListener("click", () => keyHandlers[button.dataset.shortcut]());
}
rubricInputs.forEach(([checkbox, pointsInput], index) => {
  checkbox.addEventListener("change", () => toggleItem(index));
  pointsInput.addEventListener("change", () => {
    const body = { rubricItem: state.rubric[index].text, points: pointsInput.value };
    sendRequest(() => body, (reply) => setText("error", reply.error));
  });
});
getElement("points").addEventListener("change", saveTypedPoints);
getElement("comment").addEventListener("change", ({ target }) => saveComment(target.value.trim()));
// Another tab or a spreadsheet may have changed the scores.
addEventListener("focus", () => sendRequest(null, (reply) => reply.error && setText("error", reply.error)));
addEventListener("beforeunload", (event) => {
  document.activeElement.blur();
  if (pendingRequestCount) event.preventDefault();
});

const linkedIndex = articles.findIndex((article) => `#${article.dataset.key}` === location.hash);
const firstPendingIndex = articles.findIndex((_, index) => isPending(getAnswer(index)));
showAnswer(linkedIndex >= 0 ? linkedIndex : Math.max(firstPendingIndex, 0));
