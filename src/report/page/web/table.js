/* The table of functions. Only rows near the visible ones exist, so its length costs nothing. */
/* global byId, element, tag, formatCount, shareCell, baseName, plainClick, KIND_HELP */
/* exported FunctionTable, selecting, stackText */
"use strict";

const ROW_HEIGHT = 24; // as in page.css
const SPARE_ROWS = 40;

/**
 * @typedef {object} Column One whose values are all zero is left out.
 * @property {string} key
 * @property {string} title
 * @property {string} help
 * @property {(routine: Routine) => number} value
 * @property {(value: number, routine: Routine) => string} [text] if it is no share
 */

/** @param {Routine} routine @returns {Changes} */
function selecting(routine) {
  return { function: String(routine.id), more: "", panel: "" };
}

/** @param {Routine} routine */
function stackText({ stack }) {
  return stack ? `${stack[2] ? "" : "≥ "}${formatCount(stack[1])}` : "";
}

/** @param {Model} model @returns {Column[]} */
function columnsOf(model) {
  const estimated = model.profile.callers === "estimated";
  const of = (/** @type {Routine} */ routine) => model.rowFigures(routine);
  // Calls are counted for the whole run only.
  const calls = (/** @type {Routine} */ routine) => model.inContext ? 0 : routine.calls;
  const time = (/** @type {number} */ value) => model.formatTime(value);
  /** @type {Column[]} */
  const columns = [
    { key: "busy", title: "Busy %", help: "Its own code's share of the time that was not idle",
      value: (routine) => model.hasIdle ? model.busyShare(of(routine).busy) : 0 },
    { key: "share", title: "Self %", help: "Its own code's share of the run",
      value: (routine) => model.share(of(routine).self) },
    { key: "total", title: estimated ? "Total % (est.)" : "Total %",
      help: estimated ? "With the time of its callees, shared among their callers by call count"
        : "The share of the stacks that hold it",
      value: (routine) => model.profile.callers === "none" ? 0 : model.share(of(routine).total) },
    { key: "self", title: "Self", help: "Time in its own code",
      value: (routine) => of(routine).self, text: time },
    { key: "error", title: "Error", help: "The sampling error of its self time: one deviation",
      value: (routine) => of(routine).error, text: (value) => `± ${time(value)}` },
    { key: "calls", title: "Calls", help: "Recorded calls from other functions",
      value: calls, text: formatCount },
    { key: "each", title: "Self / call", help: "Its self time divided by its calls",
      value: (routine) => calls(routine) ? of(routine).self / calls(routine) : 0, text: time },
    { key: "bytes", title: "Code", help: "The bytes of its code",
      value: (routine) => routine.codeBytes, text: formatCount },
    { key: "stack", title: "Stack", help: "The most bytes of stack that it and its callees use",
      value: ({ stack }) => stack ? stack[1] : 0, text: (_, routine) => stackText(routine) },
  ];
  const used = columns.filter((column) => model.routines.some(column.value));
  return used.length > 0 ? used : columns.slice(1, 2);
}

class FunctionTable {
  /** @param {Model} model @param {Address} address */
  constructor(model, address) {
    this.model = model;
    this.address = address;
    this.view = byId("table-view");
    this.columns = columnsOf(model);
    /** @type {Routine[]} what the search found */
    this.found = [];
    /** @type {Routine[]} the same, after the selected function if that is not among them */
    this.rows = [];
    /** @type {Routine | null} */
    this.selected = null;
    this.drawn = { first: 0, end: 0 };
    this.headers = [{ key: "name", title: "Function", help: "Its name" }, ...this.columns].map(
      ({ key, title, help }) => element("th", { className: key, scope: "col" },
        element("button", { type: "button", title: help, onclick: () => this.sortBy(key) },
          title)));
    byId("columns").append(...this.headers);
    const others = this.headers.slice(1).reduce((sum, header) => sum + header.offsetWidth, 0);
    this.view.classList.toggle("roomy", others < 0.75 * this.view.clientWidth);
    this.view.addEventListener("scroll", () => this.drawIfNeeded());
    new ResizeObserver(() => this.drawIfNeeded()).observe(this.view);
  }

  /** @param {string} key */
  sortBy(key) {
    const again = (this.address.get("sort") || this.columns[0].key) === key;
    this.address.go({ sort: again ? `-${key}` : key, function: "", more: "" });
  }

  /**
   * Numbers fall and names rise, unless the order starts with a minus.
   * @param {Routine[]} routines
   */
  show(routines) {
    const order = this.address.get("sort");
    const sign = order.startsWith("-") ? -1 : 1;
    const byName = order.replace("-", "") === "name";
    const column = this.columns.find(({ key }) => key === order.replace("-", "")) ||
      this.columns[0];
    const keys = this.model.routines.map((routine) =>
      byName ? routine.name.toLowerCase() : -column.value(routine));
    this.rows = this.found = routines.sort((a, b) =>
      sign * (Number(keys[a.id] > keys[b.id]) - Number(keys[a.id] < keys[b.id])));
    const direction = byName === (sign > 0) ? "ascending" : "descending";
    this.headers.forEach((header) => header.setAttribute("aria-sort",
      header.className === (byName ? "name" : column.key) ? direction : "none"));
    this.scrollTo(0);
  }

  firstRow() {
    return Math.round(this.view.scrollTop / ROW_HEIGHT);
  }

  /** @param {number} row */
  scrollTo(row) {
    this.draw();
    this.view.scrollTop = row * ROW_HEIGHT;
  }

  /**
   * The selected row is always in the table, and is brought into view.
   * @param {Routine | null} routine the first, if null
   */
  select(routine) {
    this.selected = routine || this.found[0] || null;
    this.rows = routine && !this.found.includes(routine) ? [routine, ...this.found] : this.found;
    byId("table").setAttribute("aria-rowcount", String(this.rows.length + 1));
    const index = this.selected ? this.rows.indexOf(this.selected) : 0;
    const lowest = index + 1 - Math.floor((this.view.clientHeight - 28) / ROW_HEIGHT);
    this.scrollTo(Math.min(Math.max(this.firstRow(), lowest), index));
    this.draw();
  }

  /**
   * Moves the selection if the key is one for that.
   * @param {KeyboardEvent} event
   */
  handleKey({ key, repeat }) {
    const page = Math.max(Math.floor(this.view.clientHeight / ROW_HEIGHT) - 2, 1);
    const step = new Map([["ArrowDown", 1], ["j", 1], ["ArrowUp", -1], ["k", -1],
      ["PageDown", page], ["PageUp", -page], ["End", Infinity], ["Home", -Infinity]]).get(key);
    if (!step || !this.selected) {
      return false;
    }
    const index = Math.min(Math.max(this.rows.indexOf(this.selected) + step, 0),
      this.rows.length - 1);
    this.address.gesture = repeat ? this.address.gesture : "";
    if (this.rows[index] !== this.selected) {
      this.address.go(selecting(this.rows[index]), "holding a key");
    }
    return true;
  }

  /**
   * The visible rows, and so many more on each side.
   * @param {number} spare
   */
  range(spare) {
    const first = Math.min(this.firstRow(), this.rows.length);
    const end = first + Math.ceil(this.view.clientHeight / ROW_HEIGHT);
    return { first: Math.max(first - spare, 0), end: Math.min(end + spare, this.rows.length) };
  }

  drawIfNeeded() {
    const needed = this.range(SPARE_ROWS / 4);
    if (needed.first < this.drawn.first || needed.end > this.drawn.end) {
      this.draw();
    }
  }

  /** @param {Routine} routine */
  nameCell(routine) {
    const query = this.address.get("search");
    const name = element("div", {},
      this.address.link(selecting(routine), { tabIndex: -1, onclick: null }, routine.name),
      element("small", {}, this.model.hiddenMatch(routine, query) || baseName(routine.file)));
    if (routine.kind) {
      name.append(tag(routine.kind, KIND_HELP.get(routine.name) || KIND_HELP.get(routine.kind)));
    } else if (routine.cycle) {
      name.append(tag(`cycle ${routine.cycle}`, KIND_HELP.get("cycle")));
    }
    if (routine === this.selected && this.rows !== this.found && query) {
      name.append(tag("selected", "Listed because it is selected"));
    }
    return element("td", { className: "name", title: routine.fullName }, name);
  }

  /** @param {Routine} routine @param {Column} column */
  cell(routine, { key, value, text }) {
    const amount = value(routine);
    return !text ? shareCell(amount, key) : element("td", { className: `number ${key}` },
      amount > 0 ? text(amount, routine) : "");
  }

  /** @param {Routine} routine */
  choose(routine) {
    this.address.go(selecting(routine));
    if (byId("details").getBoundingClientRect().top > 0.7 * innerHeight) {
      byId("functions").scrollIntoView();
    }
  }

  draw() {
    const { first, end } = this.drawn = this.range(SPARE_ROWS);
    const rows = this.rows.slice(first, end).map((routine, index) => {
      const row = element("tr", { className: routine === this.selected ? "selected" : "",
        onclick: plainClick(() => this.choose(routine)) },
      this.nameCell(routine), ...this.columns.map((column) => this.cell(routine, column)));
      row.classList.toggle("unattributed", routine.kind === "unattributed");
      row.setAttribute("aria-rowindex", String(first + index + 2));
      return row;
    });
    byId("rows").replaceChildren(...rows);
    const style = byId("rows").style;
    style.setProperty("--above", `${first * ROW_HEIGHT}px`);
    style.setProperty("--below", `${(this.rows.length - end) * ROW_HEIGHT}px`);
  }
}
