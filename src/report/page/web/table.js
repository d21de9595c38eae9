/* The table of functions. Only rows near the visible ones exist, so its length costs nothing. */
/* global byId, element, formatCount, shareCell, plainClick */
/* exported FunctionTable */
"use strict";

const ROW_HEIGHT = 24; // as in page.css
const SPARE_ROWS = 40;

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} help
 * @property {(routine: Routine) => number} [value] what it sorts by, if not the name
 * @property {(routine: Routine, model: Model) => HTMLElement} cell
 */

/**
 * @param {string} key
 * @param {string} title
 * @param {string} help
 * @param {(routine: Routine) => number} value
 * @returns {Column}
 */
function timeColumn(key, title, help, value) {
  const prefix = key === "error" ? "± " : "";
  return { key, title, help, value, cell: (routine, model) => element("td",
    { className: `number ${key}` },
    value(routine) > 0 ? prefix + model.formatTime(value(routine)) : "") };
}

/** @param {Routine} routine */
function nameCell(routine) {
  const cell = element("td", { className: "name", title: routine.name },
    element("a", { href: `#function=${routine.id}`, tabIndex: -1 }, routine.name));
  if (routine.cycle || routine.profiler) {
    cell.append(element("span", { className: "tag" },
      routine.profiler ? "profiler" : `cycle ${routine.cycle}`));
  }
  return cell;
}

const TOTAL_HELP = "With the time of its callees, shared among their callers by call count";

/** @type {Column[]} */
const COLUMNS = [
  { key: "name", title: "Function", help: "Its name", cell: nameCell },
  { key: "share", title: "Self %", help: "Its own code's share of all the time",
    value: (routine) => routine.self,
    cell: (routine, model) => shareCell(model.share(routine.self), "share") },
  timeColumn("self", "Self", "Time in its own code", (routine) => routine.self),
  timeColumn("error", "Error", "The sampling error of its self time: one standard deviation",
    (routine) => routine.error),
  { key: "total", title: "Total % (est.)", help: TOTAL_HELP, value: (routine) => routine.total,
    cell: (routine, model) => shareCell(model.share(routine.total), "total estimate") },
  { key: "calls", title: "Calls", help: "Recorded calls from other functions",
    value: (routine) => routine.calls,
    cell: (routine) => element("td", { className: "number calls" },
      routine.calls ? formatCount(routine.calls) : "") },
  timeColumn("each", "Self / call", "Its self time divided by its calls",
    (routine) => routine.calls ? routine.self / routine.calls : 0),
];

class FunctionTable {
  /** @param {Model} model @param {Actions} actions */
  constructor(model, actions) {
    this.model = model;
    this.actions = actions;
    this.view = byId("table-view");
    /** @type {Routine[]} */
    this.rows = [];
    /** @type {Routine | null} */
    this.selected = null;
    this.drawn = { first: 0, end: 0 };
    this.headers = COLUMNS.map((column) => element("th", { className: column.key, scope: "col" },
      element("button", { type: "button", title: column.help,
        onclick: () => actions.sort(column.key) }, column.title)));
    byId("columns").append(...this.headers);
    this.view.addEventListener("scroll", () => this.drawIfNeeded());
    new ResizeObserver(() => this.drawIfNeeded()).observe(this.view);
  }

  /**
   * Numbers fall and names rise, unless `reversed`.
   * @param {Routine[]} routines
   * @param {string} key
   * @param {boolean} reversed
   */
  show(routines, key, reversed) {
    const column = COLUMNS.find((candidate) => candidate.key === key) || COLUMNS[1];
    const sign = reversed ? -1 : 1;
    const value = column.value;
    if (value) {
      this.rows = routines.sort((a, b) => sign * (value(b) - value(a)));
    } else {
      const names = this.model.routines.map((routine) => routine.name.toLowerCase());
      this.rows = routines.sort((a, b) =>
        sign * (Number(names[a.id] > names[b.id]) - Number(names[a.id] < names[b.id])));
    }
    const order = Boolean(value) === reversed ? "ascending" : "descending";
    this.headers.forEach((header, index) =>
      header.setAttribute("aria-sort", COLUMNS[index] === column ? order : "none"));
    byId("table").setAttribute("aria-rowcount", String(this.rows.length + 1));
    this.view.scrollTop = 0;
    this.draw();
  }

  /** @param {Routine | null} routine */
  select(routine) {
    this.selected = routine;
    const top = routine ? this.rows.indexOf(routine) * ROW_HEIGHT : -1;
    if (top >= 0) {
      const lowest = top + 2 * ROW_HEIGHT + 4 - this.view.clientHeight;
      this.view.scrollTop = Math.min(Math.max(this.view.scrollTop, lowest), top);
    }
    this.draw();
  }

  /**
   * Moves the selection if the key is one for that.
   * @param {string} key
   */
  handleKey(key) {
    const page = Math.max(Math.floor(this.view.clientHeight / ROW_HEIGHT) - 2, 1);
    const step = new Map([["ArrowDown", 1], ["j", 1], ["ArrowUp", -1], ["k", -1],
      ["PageDown", page], ["PageUp", -page], ["End", Infinity], ["Home", -Infinity]]).get(key);
    if (!step || this.rows.length === 0) {
      return false;
    }
    const index = (this.selected ? this.rows.indexOf(this.selected) : -1) + step;
    this.actions.select(this.rows[Math.min(Math.max(index, 0), this.rows.length - 1)], false);
    return true;
  }

  /**
   * The visible rows, and so many more on each side.
   * @param {number} spare
   */
  range(spare) {
    const first = Math.floor(this.view.scrollTop / ROW_HEIGHT);
    const end = first + Math.ceil(this.view.clientHeight / ROW_HEIGHT);
    return { first: Math.max(first - spare, 0), end: Math.min(end + spare, this.rows.length) };
  }

  drawIfNeeded() {
    const needed = this.range(SPARE_ROWS / 4);
    if (needed.first < this.drawn.first || needed.end > this.drawn.end) {
      this.draw();
    }
  }

  draw() {
    const { first, end } = this.drawn = this.range(SPARE_ROWS);
    const rows = this.rows.slice(first, end).map((routine, index) => {
      const row = element("tr", { className: routine === this.selected ? "selected" : "",
        onclick: plainClick(() => this.actions.select(routine)) },
      ...COLUMNS.map((column) => column.cell(routine, this.model)));
      row.setAttribute("aria-rowindex", String(first + index + 2));
      return row;
    });
    byId("rows").replaceChildren(...rows);
    const style = byId("rows").style;
    style.setProperty("--above", `${first * ROW_HEIGHT}px`);
    style.setProperty("--below", `${(this.rows.length - end) * ROW_HEIGHT}px`);
  }
}
