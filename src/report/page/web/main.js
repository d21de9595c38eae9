/* The page as a whole. Its state is in the URL's fragment, so links and the back button work. */
/* global Model, FunctionTable, Icicle, Details */
/* global byId, element, formatCount, formatShare */
"use strict";

/** @param {Model} model */
function showSummary(model) {
  const profile = model.profile;
  document.title = `${profile.image}: profile`;
  byId("title").textContent = profile.image;
  byId("title").title = `Analysed by ${profile.generator}`;
  const facts = [[formatCount(profile.totalSamples), "samples"]];
  if (profile.totalSamples > 0 && profile.rate === null) {
    facts.push(["unknown", "rate"]);
  } else if (profile.totalSamples > 0 && profile.rate !== null) {
    facts.unshift([model.formatTime(profile.totalTime), "in all"]);
    facts.push(profile.mixedRates ? ["mixed", "rates"]
      : [model.formatTime(1 / profile.rate), "per sample"]);
  }
  if (profile.unit !== "seconds") {
    document.documentElement.style.setProperty("--time-width", "130px");
  }
  if (profile.binBytes > 0) {
    facts.push([formatCount(Math.round(profile.binBytes)), "bytes per bin"]);
  }
  facts.push([formatCount(model.routines.reduce((sum, routine) => sum + routine.calls, 0)),
    "calls"]);
  byId("summary").append(...facts.map(([value, label]) =>
    element("li", {}, element("b", {}, value), ` ${label}`)));
  byId("notices").append(...profile.notices.map((notice) => element("li", {}, notice)));
}

/** @param {Model} model */
function showOmissions(model) {
  const profile = model.profile;
  const parts = [];
  if (profile.filtered) {
    const hidden = Math.max(1 - model.share(model.frames[0].total), 0);
    parts.push(`what the symspecs hide (${formatShare(hidden < 1e-6 ? 0 : hidden)} of the time)`);
  }
  if (profile.functionsLeftOut > 0) {
    parts.push(`${formatCount(profile.functionsLeftOut)} of the lightest functions`);
  }
  if (profile.arcsLeftOut > 0) {
    parts.push(`${formatCount(profile.arcsLeftOut)} of the lightest arcs`);
  }
  if (profile.elidedTime > 0) {
    parts.push(`the full stacks of ${formatShare(model.share(profile.elidedTime))} of the time ` +
      "(see <other paths>)");
  }
  if (profile.functions.length > profile.detailedFunctions &&
      model.routines[profile.detailedFunctions].self > 0) {
    parts.push(`hot spots beyond the top ${formatCount(profile.detailedFunctions)} functions`);
  }
  byId("omissions").textContent = parts.length ? `Left out: ${parts.join("; ")}.` : "";
}

function switchTheme() {
  const root = document.documentElement;
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
}

function followSystemTheme() {
  const dark = window.matchMedia("(prefers-color-scheme: dark)");
  dark.onchange = followSystemTheme;
  document.documentElement.dataset.theme = dark.matches ? "dark" : "light";
}

class Page {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.table = new FunctionTable(model, this);
    this.icicle = new Icicle(model, this);
    this.details = new Details(model, this);
    /** @type {URLSearchParams | null} */
    this.state = null;
    /** @type {Set<Routine> | null} */
    this.matches = null;

    this.search.oninput = () => this.go({ search: this.search.value }, false);
    document.addEventListener("keydown", (event) => {
      if (!event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey &&
          this.handleKey(event)) {
        event.preventDefault();
      }
    });
    const followLocation = () => this.show(new URLSearchParams(location.hash.slice(1)));
    window.addEventListener("popstate", followLocation);
    followLocation();
  }

  /** @param {Routine} routine */
  select(routine, remember = true) {
    this.go({ function: String(routine.id) }, remember);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    const zoom = frame.parent ? String(frame.id) : "";
    this.go(frame.routine ? { zoom, function: String(frame.routine.id) } : { zoom }, true);
  }

  /** @param {string} column */
  sort(column) {
    const current = (this.state && this.state.get("sort")) || "share";
    this.go({ sort: current === column ? `-${column}` : column }, false);
  }

  /**
   * Changes the state; an empty value is the default.
   * @param {Record<string, string>} changes
   * @param {boolean} remember for the back button
   */
  go(changes, remember) {
    const state = new URLSearchParams(this.state || "");
    for (const [key, value] of Object.entries(changes)) {
      if (value) {
        state.set(key, value);
      } else {
        state.delete(key);
      }
    }
    const moved = String(state) !== String(this.state);
    this.show(state);
    // Last, because a browser may refuse: in a sandboxed frame, or while a key is held down.
    history[remember && moved ? "pushState" : "replaceState"](null, "", `#${state}`);
  }

  /** @param {URLSearchParams} state */
  show(state) {
    const before = this.state;
    const changed = (/** @type {string} */ key) => !before || before.get(key) !== state.get(key);
    const { routines, frames } = this.model;
    const selected = routines[Number(state.get("function"))] || routines[0] || null;
    this.state = state;
    if (changed("search") || changed("sort")) {
      this.showRows(state.get("search") || "", state.get("sort") || "");
    }
    if (changed("function")) {
      this.table.select(selected);
      this.details.show(selected);
    }
    if (changed("zoom")) {
      this.icicle.zoom(frames[Number(state.get("zoom"))] || frames[0]);
    }
    this.icicle.highlight(selected, this.matches);
  }

  /** @param {string} query @param {string} sort a column's key, after a minus if reversed */
  showRows(query, sort) {
    const found = this.model.search(query);
    const all = formatCount(this.model.routines.length);
    const time = found.reduce((sum, routine) => sum + routine.self, 0);
    if (this.search.value !== query) {
      this.search.value = query;
    }
    this.matches = query.trim() ? new Set(found) : null;
    byId("matches").textContent = !this.matches ? all
      : `${formatCount(found.length)} of ${all}, with ${formatShare(this.model.share(time))} self`;
    this.table.show(found, sort.replace("-", ""), sort.startsWith("-"));
  }

  /**
   * Returns whether the key did something.
   * @param {KeyboardEvent} event
   */
  handleKey({ key, target }) {
    if (key === "Escape") {
      this.go(this.search.value ? { search: "" } : { zoom: "" }, true);
      return true;
    }
    if (target === this.search) {
      if (key !== "Enter" && key !== "ArrowDown") {
        return false;
      }
      this.table.view.focus();
      return this.table.handleKey("Home");
    }
    if (key === "/") {
      this.search.focus();
      this.search.select();
      return true;
    }
    if (key === "Enter" && (target === this.table.view || target === document.body)) {
      const frame = this.table.selected && this.model.heaviestFrame(this.table.selected);
      this.zoom(frame || this.model.frames[0]);
      return true;
    }
    return !byId("details").contains(/** @type {Node} */ (target)) && this.table.handleKey(key);
  }
}

function start() {
  followSystemTheme();
  byId("theme").onclick = switchTheme;
  const model = new Model(JSON.parse(byId("profile").textContent || ""));
  showSummary(model);
  showOmissions(model);
  new Page(model);
}

start();
