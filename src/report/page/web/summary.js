/* What the page says of the run as a whole. */
/* global byId, element, formatCount, formatShare, KIND_HELP */
/* exported showSummary, showContexts, showPanelLinks, showOmissions */
"use strict";

/** @param {Model} model */
function showSummary(model) {
  const profile = model.profile;
  document.title = `${profile.image}: profile`;
  byId("title").textContent = profile.image;
  byId("title").title = `Analysed by ${profile.generator}`;
  const facts = [[formatCount(profile.totalSamples), profile.exact ? "instructions" : "samples"]];
  if (profile.totalSamples > 0 && !profile.exact && profile.rate === null) {
    facts.push(["unknown", "rate"]);
  } else if (profile.totalSamples > 0 && !profile.exact && profile.rate !== null) {
    facts.unshift([model.formatTime(profile.totalTime), "in all"]);
    facts.push(profile.mixedRates ? ["mixed", "rates"]
      : [model.formatTime(1 / profile.rate), "per sample"]);
  }
  if (model.hasIdle) {
    facts.push([formatShare(model.share(profile.busyTime)), "CPU load"]);
  }
  if (profile.binBytes > 0) {
    facts.push([formatCount(Math.round(profile.binBytes)), "bytes per bin"]);
  }
  const calls = model.routines.reduce((sum, routine) => sum + routine.calls, 0);
  if (calls > 0) {
    facts.push([formatCount(calls), "calls"]);
  }
  if (profile.size) {
    facts.push([formatCount(profile.size[0]), "bytes of flash"],
      [formatCount(profile.size[1]), "of RAM"]);
  }
  if (profile.unit !== "seconds") {
    document.documentElement.style.setProperty("--time-width", "116px");
  }
  document.body.classList.toggle("estimated", profile.callers === "estimated");
  byId("summary").append(...facts.map(([value, label]) =>
    element("li", {}, element("b", {}, value), ` ${label}`)));
  byId("notices").append(...profile.notices.map((notice) => element("li", {}, notice)));
}

/** @param {Model} model @param {Stacks} stacks @param {Address} address */
function showContexts(model, stacks, address) {
  byId("contexts").append(...model.profile.contexts.map(([name, kind, time, label]) => {
    const frame = stacks.topDown.children.find((child) => child.name === label);
    const prefix = kind === name ? "" : `${kind} `;
    const link = address.link({ view: "", zoom: frame ? frame.path() : "" },
      { className: kind }, element("small", {}, prefix), name,
      element("b", {}, ` ${formatShare(model.share(time))}`));
    link.style.setProperty("--share", `${100 * model.share(time)}%`);
    return element("li", {}, link);
  }));
}

/** @param {Model} model @param {Address} address */
function showPanelLinks({ profile }, address) {
  for (const [title, result] of Object.entries({ Size: profile.size, Stack: profile.roots })) {
    if (result) {
      const link = address.link({ panel: title.toLowerCase(), more: "" }, {}, title);
      link.addEventListener("click", () => byId("details").scrollIntoView({ block: "nearest" }));
      byId("panels").append(link);
    }
  }
}

/** @param {Model} model @param {Stacks} stacks */
function showOmissions(model, stacks) {
  const profile = model.profile;
  const parts = [];
  if (profile.filtered || profile.countedTime < profile.totalTime) {
    parts.push(`${profile.filtered ? "what the symspecs hide" : "the profiler's own routines"} ` +
      `(${model.formatTime(profile.totalTime - profile.countedTime)})`);
  }
  if (profile.functionsLeftOut > 0) {
    parts.push(`${formatCount(profile.functionsLeftOut)} of the lightest functions`);
  }
  if (profile.arcsLeftOut > 0) {
    parts.push(`${formatCount(profile.arcsLeftOut)} of the lightest arcs`);
  }
  const first = model.routines[profile.detailedFunctions];
  if (first && first.kind !== "inlined" && first.whole.self > 0) {
    parts.push(`hot spots beyond the top ${formatCount(profile.detailedFunctions)} functions`);
  }
  byId("omissions").textContent = parts.length ? `Left out: ${parts.join("; ")}.` : "";

  /** @type {Map<string, number>} */
  const unattributed = new Map();
  for (const frame of stacks.frames) {
    const { kind, name, total } = frame;
    if (kind === "unattributed" && !frame.ancestors().some((outer) => outer.name === name)) {
      unattributed.set(name, (unattributed.get(name) || 0) + total);
    }
  }
  byId("legend").append(...[...unattributed].map(([name, time]) =>
    element("li", {}, element("span", { className: "swatch unattributed" }),
      element("b", {}, formatShare(model.share(time))), ` ${name}: ${KIND_HELP.get(name)}`)));
  for (const kind of ["inlined", "idle"]) {
    if (stacks.frames.some((frame) => frame.kind === kind)) {
      byId("legend").append(element("li", {}, element("span", { className: `swatch ${kind}` }),
        kind));
    }
  }
}
