// Starts reveal.js after MathJax has finished, with each slide's font size reduced until it fits.
(async () => {
  const MIN_FONT_SIZE_PIXELS = 16;
  const CONTROL_KEY_PATTERN = /^(Arrow.+|Home|End|Enter|Tab|Shift|Alt)$/;

  function shrinkTextToFit(body) {
    let fontSize = parseFloat(getComputedStyle(body).fontSize);
    const isOverflowing = () =>
      body.scrollHeight > body.clientHeight || body.scrollWidth > body.clientWidth;
    while (isOverflowing() && fontSize > MIN_FONT_SIZE_PIXELS) {
      fontSize -= 1;
      body.style.fontSize = `${fontSize}px`;
    }
  }

  function addExplorerListeners(form) {
    form.addEventListener("input", () => shrinkTextToFit(form.closest(".body")));
    // reveal.js ignores key events while a control has focus. A control thus keeps focus only if
    // it was focused by keyboard, and only for keys that match CONTROL_KEY_PATTERN.
    let isPointerInput = false;
    const blurAfterPointerInput = () => isPointerInput && document.activeElement.blur();
    form.addEventListener("pointerdown", () => (isPointerInput = true));
    form.addEventListener("change", blurAfterPointerInput);
    form.addEventListener("click", ({ target }) => {
      if (target.matches("input")) blurAfterPointerInput();
    });
    form.addEventListener("keydown", (event) => {
      isPointerInput = false;
      const isControlKey = CONTROL_KEY_PATTERN.test(event.key);
      if (!isControlKey) event.target.blur();
      if (isControlKey || event.key === "Escape") event.stopPropagation();
    });
  }

  // Removes hidden slides from the tab order. The overview and the print view show all slides.
  function updateInertSlides() {
    const areAllSlidesVisible = Reveal.isOverview() || Reveal.isPrintView();
    for (const slide of Reveal.getSlides()) {
      slide.inert = !areAllSlidesVisible && slide !== Reveal.getCurrentSlide();
    }
  }

  if (new URLSearchParams(location.search).has("short")) {
    document.querySelectorAll("section[data-optional]").forEach((slide) => slide.remove());
  }
  await MathJax.startup?.promise;
  const rootElement = document.documentElement;
  rootElement.classList.add("measuring");
  rootElement.getBoundingClientRect(); // Forces a layout, which starts the font downloads.
  await document.fonts.ready;
  document.querySelectorAll(".slide-content > .body").forEach(shrinkTextToFit);
  rootElement.classList.remove("measuring");
  document.querySelectorAll(".explorer form").forEach(addExplorerListeners);

  for (const eventName of ["ready", "slidechanged", "overviewshown", "overviewhidden"]) {
    Reveal.on(eventName, updateInertSlides);
  }
  Reveal.on("pdf-ready", async () => {
    await Promise.allSettled([...document.images].map((image) => image.decode()));
    print();
  });
  Reveal.initialize({
    width: 1280,
    height: 720,
    margin: 0,
    maxScale: 4,
    center: false,
    hash: true,
    slideNumber: "c/t",
    transition: "none",
    controlsTutorial: false,
    scrollActivationWidth: null,
    pdfMaxPagesPerSlide: 1,
    plugins: [RevealNotes, RevealZoom],
  });
})();
