/* The page as a whole: draws the state that is in the address, and handles the keys. */
/* global Model, Stacks, Address, FunctionTable, Icicle, Details */
/* global byId, formatCount, formatShare, showSummary, showContexts, showOmissions */
/* global showPanelLinks */
"use strict";

const systemIsDark = window.matchMedia("(prefers-color-scheme: dark)");

class Page {
  /** @param {Model} model */
  constructor(model) {
    showSummary(model);
    this.model = model;
    this.stacks = new Stacks(model);
    this.address = new Address((before, restored) => this.show(before, restored));
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.apart = /** @type {HTMLInputElement} */ (byId("apart"));
    this.table = new FunctionTable(model, this.address);
    this.icicle = new Icicle(model, this.stacks, this.address);
    this.details = new Details(model, this.stacks, this.address);
    /** @type {Set<Routine>} */
    this.matches = new Set();
    /** @type {Frame | null} the task or interrupt that the graph is zoomed to, or into */
    this.context = null;
    showContexts(model, this.stacks, this.address);
    showOmissions(model, this.stacks);
    showPanelLinks(model, this.address);
    this.listen();
    this.address.restore(null);
  }

  listen() {
    const address = this.address;
    this.search.oninput = () =>
      address.go({ search: this.search.value, function: "", more: "" }, "typing");
    this.search.onblur = () => address.go({});
    byId("apart-label").hidden = !this.model.hasInlined;
    this.apart.onchange = () =>
      address.go({ inlined: this.apart.checked ? "apart" : "", function: "", more: "" });
    byId("theme").onclick = () =>
      address.go({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
    systemIsDark.onchange = () => this.showTheme();
    document.addEventListener("keydown", (event) => {
      if (!event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.altKey &&
          this.handleKey(event)) {
        event.preventDefault();
      }
    });
  }

  showTheme() {
    document.documentElement.dataset.theme =
      this.address.get("theme") || (systemIsDark.matches ? "dark" : "light");
  }

  /**
   * @param {URLSearchParams | null} before
   * @param {boolean} restored from a link or the history
   * @returns {Changes}
   */
  show(before, restored) {
    const { address, model, table } = this;
    const changed = (/** @type {string[]} */ ...keys) =>
      !before || keys.some((key) => (before.get(key) || "") !== address.get(key));
    const query = address.get("search");
    this.showTheme();
    const context = this.icicle.isBottomUp() ? null : this.stacks.contextOf(address.get("zoom"));
    const newRows = changed("search", "sort", "inlined") || context !== this.context;
    this.context = context;
    if (newRows) {
      this.showRows(query);
    }
    if (restored) {
      table.scrollTo(Number(address.get("row")) || 0);
    }
    if (restored || newRows || changed("function")) {
      table.select(/^\d+$/.test(address.get("function")) &&
        model.routines[Number(address.get("function"))] || null);
    }
    if (newRows || changed("function", "more", "panel")) {
      this.details.show(table.selected);
    }
    if (changed("zoom", "view")) {
      this.icicle.zoom();
    }
    this.icicle.highlight(table.selected, query.trim() ? this.matches : null);
    return { row: table.firstRow() ? String(table.firstRow()) : "" };
  }

  /** @param {string} query */
  showRows(query) {
    const model = this.model;
    this.apart.checked = model.inlinedApart = this.address.get("inlined") === "apart";
    model.chooseContext(this.context);
    byId("functions-title").textContent =
      this.context ? `Functions in ${this.context.name.slice(1, -1)}` : "Functions";
    this.matches = model.search(query);
    const all = model.listed();
    const found = all.filter((routine) => this.matches.has(routine));
    const time = found.reduce((sum, routine) => sum + model.rowFigures(routine).self, 0);
    if (this.search.value !== query) {
      this.search.value = query;
    }
    const inlined = this.context ? 0 : this.matches.size - found.length;
    byId("matches").textContent = !query.trim() ? formatCount(all.length)
      : `${formatCount(found.length)} of ${formatCount(all.length)}, with ` +
        `${formatShare(model.share(time))} self${inlined ? `; ${inlined} inlined` : ""}`;
    this.table.show(found);
  }

  /**
   * Returns whether the key did something.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    const { key, target } = event;
    const selected = this.table.selected;
    if (key === "Escape") {
      this.address.go(!this.search.value ? { zoom: "" }
        : { search: "", function: selected ? String(selected.id) : "" });
      return true;
    }
    if (target === this.search) {
      if (key === "Enter" || key === "ArrowDown") {
        this.table.view.focus();
      }
      return document.activeElement !== this.search;
    }
    if (key === "/") {
      this.search.focus();
      this.search.select();
      return true;
    }
    if (key === "b") {
      this.address.go({ view: this.icicle.isBottomUp() ? "" : "bottom-up", zoom: "" });
      return true;
    }
    if (key === "u" || key === "d") {
      return this.details.follow(key === "u" ? "callers" : "callees");
    }
    if (key === "Enter" && (target === this.table.view || target === document.body)) {
      const frame = selected && this.stacks.heaviest(selected, this.icicle.isBottomUp());
      this.address.go({ zoom: frame ? frame.path() : "" });
      return true;
    }
    return !byId("details").contains(/** @type {Node} */ (target)) && this.table.handleKey(event);
  }
}

new Page(new Model(JSON.parse(byId("profile").textContent || "")));
