/* The selected function: its figures, callers, callees, and hot lines and instructions. */
/* global byId, element, tag, formatCount, formatShare, shareCell, baseName, selecting */
/* global Memory, stackText, KIND_HELP */
/* exported Details */
"use strict";

const FIRST_ROWS = 8;
const MORE_ROWS = 500;

const ARC_HELP = new Map([
  ["tail", "A jump that ends the caller"],
  ["indirect", "A call through a pointer"],
  ["inferred", "Recorded under another caller, and moved here by reading the code"],
  ["static", "In the code, but not recorded in this run"],
]);

const SOURCE_HELP = {
  missing: "was not found when this page was made; name its folder with -I.",
  newer: "is newer than the image, so its text may not be what ran.",
  changed: "has changed since the build, so its text is not shown.",
};

/** @param {string} label @param {string} value @param {string} text */
function figure(label, value, text) {
  return element("div", {}, element("dt", {}, label),
    element("dd", {}, value, element("small", {}, text)));
}

/** @param {string} text */
function note(text) {
  return element("p", { className: "note" }, text);
}

class Details {
  /** @param {Model} model @param {Stacks} stacks @param {Address} address */
  constructor(model, stacks, address) {
    this.model = model;
    this.stacks = stacks;
    this.address = address;
    this.memory = new Memory(model, this);
    this.panel = byId("details");
    /** @type {Routine | null} */
    this.routine = null;
  }

  /**
   * The focus stays in its list, so that Enter alone climbs from caller to caller.
   * @param {Routine | null} routine
   */
  show(routine) {
    const focused = document.activeElement;
    const list = focused && this.panel.contains(focused) && focused.closest("div[id], section");
    const place = list && routine === this.routine
      ? [...list.querySelectorAll("a")].findIndex((link) => link === focused) : 0;
    const scrolled = routine === this.routine ? this.panel.scrollTop : 0;
    this.routine = routine;
    this.panel.replaceChildren(...this.parts(routine));
    this.panel.scrollTop = scrolled;
    if (list) {
      const link = this.panel.querySelectorAll(`#${list.id} a`)[place];
      /** @type {HTMLElement} */ (link || this.panel).focus({ preventScroll: !link });
    }
  }

  /**
   * Selects the heaviest that is not the function itself.
   * @param {string} list
   */
  follow(list) {
    const link = [...byId("details").querySelectorAll(`#${list} td a`)].find((other) =>
      this.routine && other.textContent !== this.routine.name);
    if (link instanceof HTMLElement) {
      link.click();
    }
    return Boolean(link);
  }

  /** @param {Routine | null} routine */
  parts(routine) {
    const { size, roots } = this.model.profile;
    if (size && this.address.get("panel") === "size") {
      return this.memory.size();
    }
    if (roots && this.address.get("panel") === "stack") {
      return this.memory.stack();
    }
    if (!routine) {
      return [note("No function to show.")];
    }
    const facts = [routine.line ? `${routine.file}:${routine.line}` : routine.file, routine.address,
      routine.codeBytes ? `${formatCount(routine.codeBytes)} bytes` : "",
      routine.cycle ? `in cycle ${routine.cycle}` : "",
      KIND_HELP.get(routine.name) || KIND_HELP.get(routine.kind),
      routine.aliases.length ? `also ${routine.aliases.join(", ")}` : ""];
    return [element("h2", { id: "selected" }, routine.name),
      ...routine.fullName === routine.name ? []
        : [element("p", { id: "full-name", className: "note" }, routine.fullName)],
      element("p", { id: "facts", className: "note" }, facts.filter((fact) => fact).join(" · ")),
      this.figures(routine), this.arcs(routine, true), this.arcs(routine, false),
      ...this.memory.path(routine), ...this.hotSpots(routine)];
  }

  /** @param {Routine} routine */
  figures(routine) {
    const { model, model: { profile } } = this;
    const { samples, self, error, total, busy } = model.figures(routine);
    const list = element("dl", {});
    if (profile.totalTime > 0) {
      list.append(figure("Self", formatShare(model.share(self)),
        model.formatTime(self) + (error > 0 ? ` ± ${model.formatTime(error)}` : "")));
    }
    if (profile.totalTime > 0 && profile.callers !== "none") {
      list.append(figure(profile.callers === "estimated" ? "Total (estimate)" : "Total",
        formatShare(model.share(total)), model.formatTime(total)));
    }
    if (model.hasIdle) {
      list.append(figure("Busy", formatShare(model.busyShare(busy)), "self, without idle"));
    }
    if (profile.totalTime > 0 && profile.rate !== null && !profile.exact) {
      list.append(figure("Samples", formatCount(samples), ""));
    }
    if (routine.calls || routine.selfCalls) {
      const each = total && routine.calls
        ? `total ${model.formatTime(routine.whole.total / routine.calls)} each` : "";
      list.append(figure("Calls", formatCount(routine.calls),
        routine.selfCalls ? `+${formatCount(routine.selfCalls)} recursive` : each));
    }
    if (routine.stack) {
      list.append(figure("Stack", stackText(routine),
        `bytes; ${formatCount(routine.stack[0])} its own`));
    }
    return list;
  }

  /**
   * A list whose length is part of the address.
   * @template Item
   * @param {{id: string, title: string, help: string, first: number}} list
   * @param {Item[]} items
   * @param {(item: Item) => HTMLElement} row
   */
  listing({ id, title, help, first }, items, row) {
    const opened = this.address.get("more").split(".").filter((part) => part);
    const shown = items.slice(0, first + MORE_ROWS * opened.filter((part) => part === id).length);
    const section = element("div", { id, hidden: items.length === 0 },
      element("h3", {}, title, element("span", { className: "note" }, help)),
      element("table", {}, element("tbody", {}, ...shown.map(row))));
    if (shown.length < items.length) {
      section.append(this.address.link({ more: [...opened, id].join(".") }, { className: "more" },
        `${formatCount(items.length - shown.length)} more`));
    }
    return section;
  }

  /** @param {Routine} routine @param {boolean} callers */
  arcs(routine, callers) {
    const { profile, routines } = this.model;
    /** @type {[Routine, number, number?, ...string[]][]} */
    const arcs = routine.kind === "inlined" ? this.stacks.neighbours(routine, callers)
      : profile.arcs.filter((arc) => arc[callers ? 1 : 0] === routine.id).map(
        ([caller, callee, count, time, ...kinds]) =>
          [routines[callers ? caller : callee], time, count, ...kinds]);
    const counted = arcs.some((arc) => arc[2]);
    const list = { id: callers ? "callers" : "callees", title: callers ? "Callers" : "Callees",
      help: `${profile.callers} share of the run${counted ? ", and calls" : ""}`,
      first: FIRST_ROWS };
    return this.listing(list, arcs, ([other, time, count, ...kinds]) =>
      element("tr", {}, shareCell(this.model.share(time), "total"),
        element("td", { className: "number calls", hidden: !counted },
          count ? `${formatCount(count)}×` : ""),
        element("td", { className: "name" },
          this.address.link(selecting(other), { title: other.fullName }, other.name),
          ...kinds.filter((kind) => kind).map((kind) => tag(kind, ARC_HELP.get(kind))))));
  }

  /** @param {Routine} routine */
  hotSpots(routine) {
    const { profile } = this.model;
    const isInlined = routine.kind === "inlined";
    if (routine.whole.self === 0 || !(routine.address || isInlined)) {
      return [];
    }
    if (routine.id >= profile.detailedFunctions && !isInlined) {
      return [note("The page has lines and instructions for the " +
        `${formatCount(profile.detailedFunctions)} hottest functions only; ` +
        "try -A or --disassemble.")];
    }
    const isOwn = (/** @type {LineRecord} */ line) => line[isInlined ? 5 : 0] === routine.id;
    const lines = profile.sources.flatMap(([file, , records]) =>
      records.filter(isOwn).map((record) => ({ file, record })))
      .sort((a, b) => b.record[1] - a.record[1]);
    const notes = profile.sources.flatMap(([file, problem, records]) =>
      problem && records.some(isOwn) ? [`${file} ${SOURCE_HELP[problem]}`] : []);
    if (lines.some(({ record }) => record[4])) {
      notes.push("* marks a figure from a bin that holds several lines, and was split by size.");
    }
    if (lines.length === 0 && !isInlined) {
      notes.push("There are no source lines for this function: build it with -g.");
    }
    const bins = profile.bins.filter((bin) => bin[0] === routine.id);
    const title = bins.some((bin) => bin[4].length) ? "Hot instructions" : "Hot addresses";
    return [this.listing(
      this.hotSpotList("lines", "Hot lines", routine, lines.map(({ record }) => record)), lines,
      ({ file, record }) => this.lineRow(routine, file, record)), ...notes.map(note),
    this.listing(this.hotSpotList("bins", title, routine, bins),
      bins.flatMap((bin) => this.binRows(routine, bin)), (row) => row)];
  }

  /**
   * @param {string} id
   * @param {string} title
   * @param {Routine} routine
   * @param {(LineRecord | BinRecord)[]} spots
   */
  hotSpotList(id, title, routine, spots) {
    const rest = 1 - spots.reduce((sum, spot) => sum + spot[1], 0) / routine.whole.self;
    const help = "share of its self time" +
      (rest >= 0.0005 ? `; ${formatShare(rest)} is elsewhere` : "");
    return { id, title, help, first: 5 * FIRST_ROWS };
  }

  /** @param {Routine} routine @param {string} file @param {LineRecord} record */
  lineRow(routine, file, [host, time, line, text, split, inlined]) {
    const other = this.model.routines[routine.id === host ? inlined : host];
    return element("tr", {}, shareCell(time / routine.whole.self, "", split ? "*" : ""),
      element("td", { className: "place", title: `${file}:${line}` },
        file === routine.file && text ? String(line) : `${baseName(file)}:${line}`),
      element("td", { className: "code" }, text, ...!other ? [] : [this.address.link(
        selecting(other), { className: "tag", title: other.fullName }, `in ${other.name}`)]));
  }

  /** @param {Routine} routine @param {BinRecord} record */
  binRows(routine, [, time, start, bytes, instructions]) {
    const size = bytes > 1 ? `${formatCount(bytes)} bytes` : "";
    return (instructions.length ? instructions : [[start, size]]).map(
      ([address, text], index) => element("tr", {},
        shareCell(index === 0 ? time / routine.whole.self : 0, ""),
        element("td", { className: "place" }, address),
        element("td", { className: "code" }, text)));
  }
}
