/* What --size and --stack-usage found, as lists for the panel of details. */
/* global element, tag, formatCount, selecting, stackText, figure, FIRST_ROWS */
/* exported Memory */
"use strict";

/** @param {string} text */
function bytesCell(text) {
  return element("td", { className: "number calls" }, text);
}

class Memory {
  /** @param {Model} model @param {Details} details */
  constructor(model, details) {
    this.model = model;
    this.details = details;
  }

  /**
   * A link, if it names a function of the page.
   * @param {number} id
   * @param {string} name
   * @param {...(Node | string)} more
   */
  nameCell(id, name, ...more) {
    const routine = this.model.routines[id];
    return element("td", { className: "name" }, !routine ? name : this.details.address.link(
      selecting(routine), { title: routine.fullName }, routine.name), ...more);
  }

  size() {
    const { size = [0, 0], sections = [], files = [], symbols = [] } = this.model.profile;
    const row = (/** @type {SizeRecord} */ [name, flash, ram, id]) => element("tr", {},
      ...[flash, ram].map((bytes) => bytesCell(bytes ? formatCount(bytes) : "–")),
      this.nameCell(id, name));
    return [element("h2", { id: "selected" }, "Size"),
      element("dl", {}, figure("Flash", formatCount(size[0]), "bytes"),
        figure("RAM", formatCount(size[1]), "bytes")),
      ...Object.entries({ Symbols: symbols, Files: files, Sections: sections }).map(
        ([title, records]) => this.details.listing({ id: title.toLowerCase(), title,
          help: "bytes of flash, and of RAM", first: FIRST_ROWS }, records, row))];
  }

  stack() {
    const { profile: { roots = [], gaps = [] }, routines } = this.model;
    const list = { id: "roots", title: "Roots", help: "the most bytes of stack that each can use",
      first: 2 * FIRST_ROWS };
    return [element("h2", { id: "selected" }, "Worst-case stack"),
      this.details.listing(list, roots.filter(([id]) => routines[id]),
        ([id, kind, bytes, bounded, reserved]) => {
          const stack = routines[id].stack;
          const facts = [kind, reserved ? `${formatCount(reserved)} reserved` : "",
            stack && bytes > stack[1]
              ? `${bounded ? "" : "≥ "}${formatCount(bytes)} with interrupts` : ""];
          return element("tr", {}, bytesCell(stackText(routines[id])),
            this.nameCell(id, "", ...facts.filter((fact) => fact).map((fact) => tag(fact))));
        }),
      this.gaps(gaps)];
  }

  /** @param {NonNullable<Profile["gaps"]>} gaps */
  gaps(gaps) {
    const list = { id: "gaps", title: "Not bounded", help: "why a figure with ≥ is only a minimum",
      first: FIRST_ROWS };
    return this.details.listing(list, gaps, ([id, reason, address]) => element("tr", {},
      element("td", { className: "place calls" }, address), this.nameCell(id, "", tag(reason))));
  }

  /**
   * The deepest path from a function, and what in its own code has no bound.
   * @param {Routine} routine
   */
  path(routine) {
    const path = new Set();
    for (let at = routine; at && at.stack && !path.has(at); at = this.model.routines[at.stack[3]]) {
      path.add(at);
    }
    const list = { id: "path", title: "Deepest stack", help: "bytes from each function down",
      first: 2 * FIRST_ROWS };
    return [this.details.listing(list, path.size > 1 ? [...path] : [], (step) =>
      element("tr", {}, bytesCell(stackText(step)), this.nameCell(step.id, ""))),
    this.gaps((this.model.profile.gaps || []).filter(([id]) => id === routine.id))];
  }
}
