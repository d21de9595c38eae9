/* The selected function: its figures, callers, callees, and hot lines and instructions. */
/* global byId, element, formatCount, formatShare, shareCell, baseName, plainClick */
/* exported Details */
"use strict";

const FIRST_ARCS = 8;
const MORE_ARCS = 500;

const TAG_HELP = new Map([
  ["tail", "A jump that ends the caller"],
  ["indirect", "A call through a pointer"],
  ["inferred", "Recorded under another caller, and moved here by reading the code"],
  ["static", "In the code, but not recorded in this run"],
]);

/** @param {string} label @param {string} value @param {string} note */
function figure(label, value, note) {
  return element("div", {}, element("dt", {}, label),
    element("dd", {}, value, element("small", {}, note)));
}

/** @param {string} id @param {string} title @param {string} note @param {HTMLElement[]} rows */
function listing(id, title, note, rows) {
  return element("div", { id, hidden: rows.length === 0 },
    element("h3", {}, title, element("span", { className: "note" }, note)),
    element("table", {}, element("tbody", {}, ...rows)));
}

class Details {
  /** @param {Model} model @param {Actions} actions */
  constructor(model, actions) {
    this.model = model;
    this.actions = actions;
  }

  /** @param {Routine | null} routine */
  show(routine) {
    const panel = byId("details");
    if (panel.contains(document.activeElement)) {
      byId("table-view").focus({ preventScroll: true });
    }
    panel.scrollTop = 0;
    if (!routine) {
      panel.replaceChildren(element("p", { className: "note" }, "No function took part."));
      return;
    }
    const place = routine.line ? `${routine.file}:${routine.line}` : routine.file;
    const cycle = routine.cycle ? `in cycle ${routine.cycle}` : "";
    const role = routine.profiler ? "part of the profiler" : "";
    const aliases = routine.aliases.length ? `also ${routine.aliases.join(", ")}` : "";
    panel.replaceChildren(
      element("h2", { id: "selected" }, routine.name),
      element("p", { className: "note" },
        [place, routine.address, cycle, role, aliases].filter((part) => part).join(" · ")),
      this.figures(routine), this.arcs(routine, true), this.arcs(routine, false),
      this.lines(routine), this.bins(routine));
    const detailed = this.model.profile.detailedFunctions;
    if (routine.self > 0 && routine.id >= detailed) {
      panel.append(element("p", { className: "note" }, "The page has lines and instructions for " +
        `the ${formatCount(detailed)} hottest functions only; try -A or --disassemble.`));
    }
  }

  /** @param {Routine} routine */
  figures(routine) {
    const model = this.model;
    const figures = element("dl", {});
    if (model.profile.totalTime > 0) {
      const error = routine.self > 0 ? ` ± ${model.formatTime(routine.error)}` : "";
      figures.append(
        figure("Self", formatShare(model.share(routine.self)),
          model.formatTime(routine.self) + error),
        figure("Total (estimate)", formatShare(model.share(routine.total)),
          model.formatTime(routine.total)));
    }
    if (model.profile.totalTime > 0 && model.profile.rate !== null) {
      figures.append(figure("Samples", formatCount(routine.samples), ""));
    }
    let each = routine.calls ? "" : "none recorded";
    if (routine.calls && routine.total) {
      each = `total ${model.formatTime(routine.total / routine.calls)} each`;
    }
    figures.append(figure("Calls", routine.calls ? formatCount(routine.calls) : "–",
      routine.selfCalls ? `+${formatCount(routine.selfCalls)} recursive` : each));
    return figures;
  }

  /** @param {Routine} routine @param {boolean} callers */
  arcs(routine, callers) {
    const arcs = this.model.profile.arcs.filter((arc) => arc[callers ? 1 : 0] === routine.id);
    const row = (/** @type {ArcRecord} */ arc) =>
      this.arcRow(arc, this.model.routines[arc[callers ? 0 : 1]]);
    const section = listing(callers ? "callers" : "callees", callers ? "Callers" : "Callees",
      "calls, and their estimated share of the run", arcs.slice(0, FIRST_ARCS).map(row));

    const body = /** @type {HTMLTableSectionElement} */ (section.querySelector("tbody"));
    const more = element("button", { type: "button", className: "more" });
    const update = () => {
      more.hidden = body.rows.length === arcs.length;
      more.textContent = `${formatCount(arcs.length - body.rows.length)} more`;
    };
    more.onclick = () => {
      body.append(...arcs.slice(body.rows.length, body.rows.length + MORE_ARCS).map(row));
      update();
    };
    update();
    section.append(more);
    return section;
  }

  /** @param {ArcRecord} arc @param {Routine} other */
  arcRow([, , count, time, kind, origin], other) {
    const link = element("a", { href: `#function=${other.id}`, title: other.name,
      onclick: plainClick(() => this.actions.select(other)) }, other.name);
    const tags = [kind, origin].filter((tag) => tag)
      .map((tag) => element("span", { className: "tag", title: TAG_HELP.get(tag) }, tag));
    return element("tr", {}, shareCell(this.model.share(time), "estimate"),
      element("td", { className: "number calls" }, count ? `${formatCount(count)}×` : ""),
      element("td", { className: "name" }, link, ...tags));
  }

  /** @param {Routine} routine */
  lines(routine) {
    const lines = this.model.profile.lines.filter((line) => line[0] === routine.id);
    return this.spots("lines", "Hot lines", routine, lines, ([, , file, line, text]) => [
      element("td", { className: "place", title: `${file}:${line}` },
        file === routine.file && text ? String(line) : `${baseName(file)}:${line}`),
      element("td", { className: "code", title: text }, text)]);
  }

  /** @param {Routine} routine */
  bins(routine) {
    const bins = this.model.profile.bins.filter((bin) => bin[0] === routine.id);
    const title = bins.some((bin) => bin[4]) ? "Hot instructions" : "Hot addresses";
    return this.spots("bins", title, routine, bins, ([, , address, bytes, text]) => [
      element("td", { className: "place" }, address),
      element("td", { className: "code" }, text || `${formatCount(bytes)} bytes`)]);
  }

  /**
   * @param {string} id
   * @param {string} title
   * @param {Routine} routine
   * @param {LineRecord[]} spots
   * @param {(spot: LineRecord) => HTMLElement[]} cells
   */
  spots(id, title, routine, spots, cells) {
    const rest = 1 - spots.reduce((sum, spot) => sum + spot[1], 0) / routine.self;
    const note = "share of its self time" +
      (rest >= 0.0005 ? `; ${formatShare(rest)} is elsewhere` : "");
    return listing(id, title, note, spots.map((spot) =>
      element("tr", {}, shareCell(spot[1] / routine.self, ""), ...cells(spot))));
  }
}
