// What the result view adds to plain HTML: moving about a diagram, and opening the case that a link points to.
(() => {
  const SMALLEST_FIT = 0.72; // below this, the names on a diagram cannot be read
  const MANY_CARDS = 24; // from here on, a list finds an activity sooner than the eye does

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

  function frame(viewport) {
    const pane = viewport.querySelector(".pane");
    const svg = pane.querySelector("svg");
    const natural = svg.viewBox.baseVal.width;
    resize(svg, Math.min(natural, Math.max(pane.clientWidth, natural * SMALLEST_FIT)));
    const marked = svg.querySelector(".found") ?? svg.querySelector(".failed, .selected");
    centre(pane, marked ?? svg.querySelector(".card"));
  }

  function listActivities(viewport) {
    const cards = [...viewport.querySelectorAll(".card")];
    if (cards.length < MANY_CARDS) return;
    const list = viewport.querySelector("[data-find]");
    const options = cards.map((card) => new Option(card.querySelector("title").textContent, card.dataset.activity));
    list.append(...options.sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true })));
    list.hidden = false;
  }

  function prepare() {
    if (document.readyState === "loading") return; // an open <details> toggles before its diagram is parsed
    for (const each of document.querySelectorAll(":is(.viewport, .timeline):not([data-ready])")) {
      if (!each.checkVisibility()) continue;
      each.dataset.ready = "";
      if (each.matches(".viewport")) {
        listActivities(each);
        frame(each);
      } else if (each.querySelector("[data-cause]")) centre(each, each.querySelector("[data-cause]"));
    }
  }

  function zoom(pane, step) {
    const svg = pane.querySelector("svg");
    const before = svg.getBoundingClientRect().width;
    const middle = [pane.scrollLeft + pane.clientWidth / 2, pane.scrollTop + pane.clientHeight / 2];
    resize(svg, step === "fit" ? Math.min(pane.clientWidth, svg.viewBox.baseVal.width) : before * step);
    const factor = svg.getBoundingClientRect().width / before;
    pane.scrollTo(middle[0] * factor - pane.clientWidth / 2, middle[1] * factor - pane.clientHeight / 2);
  }

  function openTarget() {
    const target = document.getElementById(location.hash.slice(1));
    if (target instanceof HTMLDetailsElement) target.open = true;
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest(".toolbar button");
    const viewport = button?.closest(".viewport");
    if (button?.dataset.zoom) zoom(viewport.querySelector(".pane"), button.dataset.zoom);
    else if (button) document.fullscreenElement ? document.exitFullscreen() : viewport.requestFullscreen();
  });
  document.addEventListener("change", (event) => {
    if (!event.target.matches("[data-find]")) return;
    const pane = event.target.closest(".viewport").querySelector(".pane");
    pane.querySelector(".found")?.classList.remove("found");
    const card = pane.querySelector(`[data-activity="${event.target.value}"]`);
    card?.classList.add("found");
    if (card) centre(pane, card);
  });
  document.addEventListener("mousemove", (event) => {
    if (event.buttons === 1) event.target.closest?.("svg.diagram")?.parentElement.scrollBy(-event.movementX, -event.movementY);
  });
  document.addEventListener("fullscreenchange", (event) => frame(event.target));
  document.addEventListener("toggle", prepare, true);
  document.addEventListener("htmx:afterSettle", prepare);
  window.addEventListener("hashchange", openTarget);
  window.addEventListener("DOMContentLoaded", () => { openTarget(); prepare(); });
})();
