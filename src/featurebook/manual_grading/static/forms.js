// Submits a form without a page load, so that text typed into the other forms is kept.
const UNREACHABLE_MESSAGE = "featurebook mark is not answering. Start it again, and open its new link.";
// The server returns errors as JSON, and pages as HTML.
const ACCEPT_JSON = { Accept: "application/json" };
let isSaving = false;

function isEdited(field) {
  if (field.type === "hidden") return false;
  const isToggle = field.type === "checkbox" || field.type === "radio";
  return isToggle ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

// Replaces `<main>` with `html`. Forms with unsaved edits keep their `version`, for conflict
// detection.
function replaceContent(html, savedForm) {
  const main = document.querySelector("main");
  const newMain = new DOMParser().parseFromString(html, "text/html").querySelector("main");
  const findCounterpart = (element) => newMain.querySelector(`#${CSS.escape(element.id)}`);
  for (const details of main.querySelectorAll("details[id]")) {
    findCounterpart(details)?.toggleAttribute("open", details.open);
  }
  const scrollPosition = scrollY;
  for (const form of main.querySelectorAll("form[id][method=post]")) {
    if (form !== savedForm && [...form.querySelectorAll("input, textarea")].some(isEdited)) {
      findCounterpart(form)?.replaceWith(form);
    }
  }
  main.replaceChildren(...newMain.childNodes);
  scrollTo(0, scrollPosition);
}

function showStatus(formId, message, isError) {
  document.querySelectorAll("form [role=status].good").forEach((status) => (status.textContent = ""));
  const form = document.getElementById(formId);
  const status = form?.querySelector("[role=status]");
  if (!status) return;
  status.className = isError ? "warning" : "good";
  status.textContent = message;
  form.querySelector("button.save").focus({ preventScroll: true });
}

async function submitForm(form, submitter) {
  const formId = form.dataset.statusForm ?? form.id;
  const body = new URLSearchParams(new FormData(form, submitter));
  const response = await fetch(location.pathname, { method: "POST", body, headers: ACCEPT_JSON });
  if (response.ok && new URL(response.url).pathname !== location.pathname) {
    location.assign(response.url);
  } else if (response.ok) {
    replaceContent(await response.text(), form);
    showStatus(formId, "Saved.", false);
  } else {
    const { error, isAboveMaximum, isConflict } = await response.json();
    if (isAboveMaximum) form.querySelector(".extra-credit").hidden = false;
    if (isConflict) replaceContent(await (await fetch(location.pathname)).text(), form);
    showStatus(formId, `Not saved. ${error}`, true);
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (isSaving) return;
  isSaving = true;
  try {
    await submitForm(form, event.submitter);
  } catch {
    showStatus(form.dataset.statusForm ?? form.id, `Not saved. ${UNREACHABLE_MESSAGE}`, true);
  } finally {
    isSaving = false;
  }
});

// Ignore the second click of a double click, which could resubmit the refreshed form.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("form[method=post] button")) event.preventDefault();
});
