// What the result view adds to plain HTML: zoom on a diagram, and opening the case that a link points to.
(() => {
  const SMALLEST_FIT = 0.72; // below this, the names on a diagram cannot be read

  function centre(pane, target) {
    const outer = pane.getBoundingClientRect();
    const inner = target.getBoundingClientRect();
    pane.scrollLeft += inner.left + inner.width / 2 - outer.left - outer.width / 2;
    pane.scrollTop += inner.top + inner.height / 2 - outer.top - outer.height / 2;
  }

  function resize(svg, width) {
    const natural = svg.viewBox.baseVal.width;
    svg.style.width = `${Math.min(Math.max(width, 100), natural * 2)}px`;
  }

  function prepare() {
    for (const pane of document.querySelectorAll(".viewport .pane:not([data-ready])")) {
      if (!pane.checkVisibility()) continue;
      const svg = pane.querySelector("svg");
      const natural = svg.viewBox.baseVal.width;
      pane.dataset.ready = "";
      resize(svg, Math.min(natural, Math.max(pane.clientWidth, natural * SMALLEST_FIT)));
      centre(pane, svg.querySelector(".failed, .selected") ?? svg.querySelector(".card"));
    }
  }

  function openTarget() {
    const target = document.getElementById(location.hash.slice(1));
    if (target instanceof HTMLDetailsElement) target.open = true;
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-zoom]");
    if (!button) return;
    const pane = button.closest(".viewport").querySelector(".pane");
    const svg = pane.querySelector("svg");
    const before = svg.getBoundingClientRect().width;
    const middle = [pane.scrollLeft + pane.clientWidth / 2, pane.scrollTop + pane.clientHeight / 2];
    resize(svg, button.dataset.zoom === "fit" ? pane.clientWidth : before * button.dataset.zoom);
    const factor = svg.getBoundingClientRect().width / before;
    pane.scrollTo(middle[0] * factor - pane.clientWidth / 2, middle[1] * factor - pane.clientHeight / 2);
  });
  document.addEventListener("toggle", prepare, true);
  document.addEventListener("htmx:afterSettle", prepare);
  window.addEventListener("hashchange", openTarget);
  window.addEventListener("DOMContentLoaded", () => { openTarget(); prepare(); });
})();
