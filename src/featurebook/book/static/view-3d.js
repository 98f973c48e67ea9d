// Renders each Plotly figure when it nears the viewport, because plotly.js is several megabytes.
(() => {
  const PLOTLY_URL = new URL("plotly.min.js", document.currentScript.src);
  const NARROW_PLOT_WIDTH = 480;
  const DEFAULT_CAMERA_EYE = { x: 1.25, y: 1.25, z: 1.25 };
  const TOUCH_RADIANS_PER_PIXEL = Math.PI / 300;
  const MAX_ELEVATION = 0.49 * Math.PI;
  const rootElement = document.documentElement;
  let plotlyPromise;

  function loadPlotly() {
    plotlyPromise ??= new Promise((resolve) => {
      const script = document.createElement("script");
      script.src = PLOTLY_URL;
      script.onload = resolve;
      document.head.append(script);
    });
    return plotlyPromise;
  }

  function getThemeLayout() {
    const style = getComputedStyle(rootElement);
    const getColor = (name) => style.getPropertyValue(`--pst-color-${name}`).trim();
    const layout = { paper_bgcolor: getColor("background"), "font.color": getColor("text-base") };
    for (const axis of ["xaxis", "yaxis", "zaxis"]) {
      layout[`scene.${axis}.backgroundcolor`] = getColor("surface");
      layout[`scene.${axis}.gridcolor`] = getColor("border");
    }
    return layout;
  }

  // Labels a hovered point's coordinates with the axis titles instead of x, y and z.
  function buildHoverTemplate(scene) {
    const lines = ["x", "y", "z"].map(
      (axis) => `${scene[`${axis}axis`]?.title?.text ?? axis}: %{${axis}:.4~r}`,
    );
    return `${lines.join("<br>")}<extra></extra>`;
  }

  // Returns the camera position after an orbit around the origin by a drag, given in pixels.
  function orbitCameraEye({ x, y, z }, deltaX, deltaY) {
    const radius = Math.hypot(x, y, z);
    const azimuth = Math.atan2(y, x) - deltaX * TOUCH_RADIANS_PER_PIXEL;
    const unclampedElevation = Math.asin(z / radius) + deltaY * TOUCH_RADIANS_PER_PIXEL;
    const elevation = Math.max(-MAX_ELEVATION, Math.min(MAX_ELEVATION, unclampedElevation));
    return {
      x: radius * Math.cos(elevation) * Math.cos(azimuth),
      y: radius * Math.cos(elevation) * Math.sin(azimuth),
      z: radius * Math.sin(elevation),
    };
  }

  // Replaces Plotly's touch rotation, which adds inertia and speeds up as the plot gets smaller.
  function addTouchRotation(plot) {
    const listenerOptions = { capture: true, passive: false };
    let dragStart;
    plot.addEventListener(
      "touchstart",
      ({ touches: [touch] }) => {
        const eye = { ...DEFAULT_CAMERA_EYE, ...plot.layout.scene.camera?.eye };
        dragStart = { x: touch.clientX, y: touch.clientY, eye };
      },
      listenerOptions,
    );
    plot.addEventListener(
      "touchmove",
      (event) => {
        event.preventDefault();
        event.stopPropagation();
        const { clientX, clientY } = event.touches[0];
        const eye = orbitCameraEye(dragStart.eye, clientX - dragStart.x, clientY - dragStart.y);
        Plotly.relayout(plot, { "scene.camera.eye": eye });
      },
      listenerOptions,
    );
  }

  async function renderView(view) {
    const { data, layout, config } = JSON.parse(view.querySelector("script").textContent);
    const plot = view.querySelector(".view-3d-plot");
    delete layout.height; // book.css sets the height.
    if (plot.clientWidth < NARROW_PLOT_WIDTH) layout.font = { ...layout.font, size: 10 };
    if (layout.scene) {
      for (const trace of data) trace.hovertemplate ??= buildHoverTemplate(layout.scene);
    }
    const isThreeDimensional = data.some(({ type }) => /3d$|^surface$/.test(type));
    await loadPlotly();
    // The mode bar covers the title on a phone, and offers an upload to Plotly's cloud.
    await Plotly.newPlot(plot, data, layout, { ...config, responsive: true, displayModeBar: false });
    const applyTheme = () => Plotly.relayout(plot, getThemeLayout());
    new MutationObserver(applyTheme).observe(rootElement, { attributeFilter: ["data-theme"] });
    applyTheme();
    if (isThreeDimensional) addTouchRotation(plot);
  }

  const viewportObserver = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        viewportObserver.unobserve(target);
        renderView(target);
      }
    },
    { rootMargin: "300px" },
  );
  document.querySelectorAll(".view-3d").forEach((view) => viewportObserver.observe(view));
})();
