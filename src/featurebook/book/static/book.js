// Workarounds for three defects in sphinx-book-theme.

// These aria-labels override the visible text for screen readers and voice control.
for (const control of document.querySelectorAll("summary[aria-label], .search-button-field")) {
  control.removeAttribute("aria-label");
}

// On a narrow screen, the sidebar dialog stays open after a click on one of its links.
for (const dialog of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
  dialog.addEventListener("click", ({ target }) => {
    if (target.closest("a[href]")) dialog.close();
  });
}

// The dark theme prints light text on white paper.
addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const previousTheme = dataset.theme;
  dataset.theme = "light";
  addEventListener("afterprint", () => (dataset.theme = previousTheme), { once: true });
});
