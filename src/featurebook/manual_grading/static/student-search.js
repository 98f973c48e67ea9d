// Filters the table of students as the user types. Enter opens the first match.
const removeAccents = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const listRows = () => [...document.getElementById("students").tBodies[0].rows];

// forms.js replaces the page's content after a save, so the listeners are on the document.
document.addEventListener("input", ({ target }) => {
  if (target.form?.id !== "search") return;
  const terms = removeAccents(target.value).split(/[\s,]+/);
  const rows = listRows();
  for (const row of rows) {
    const text = removeAccents(`${row.cells[0].textContent} ${row.cells[1].textContent}`);
    row.hidden = !terms.every((term) => text.includes(term));
  }
  const matchCount = rows.filter((row) => !row.hidden).length;
  target.form.querySelector("[role=status]").textContent = `${matchCount} of ${rows.length} shown`;
});

document.addEventListener("submit", (event) => {
  if (event.target.id !== "search") return;
  event.preventDefault();
  listRows().find((row) => !row.hidden)?.querySelector("a").click();
});
