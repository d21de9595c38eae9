/* The profile, as html.c writes it and as the page uses it. Times are in the profile's unit. */
/* global baseName */
/* exported Model */
"use strict";

/**
 * @typedef {[samples: number, self: number, error: number, total: number, busy: number]}
 *   FiguresRecord
 * @typedef {object} Extras What few functions have.
 * @property {string} [fullName]
 * @property {"inlined" | "unattributed" | "idle"} [kind] an inlined one has no code of its own
 * @property {FiguresRecord} [apart] with inlined code counted for the function that it came from
 * @property {number} [selfCalls]
 * @property {number} [cycle]
 * @property {string[]} [aliases]
 * @property {[frame: number, worst: number, bounded: boolean, callee: number]} [stack]
 * @typedef {[name: string, address: string, file: string, line: number, codeBytes: number,
 *   calls: number, figures: FiguresRecord, extras?: Extras]} FunctionRecord
 * @typedef {[caller: number, callee: number, count: number, time: number, kind: string,
 *   origin: string]} ArcRecord
 * @typedef {[parent: number, frame: number | string, self: number, total: number, kind: string]}
 *   StackRecord
 * @typedef {[id: number, time: number, line: number, text: string, split: boolean,
 *   inlined: number]} LineRecord
 * @typedef {[id: number, time: number, address: string, bytes: number,
 *   instructions: [address: string, text: string][]]} BinRecord
 * @typedef {[name: string, flash: number, ram: number, id: number]} SizeRecord
 *
 * @typedef {object} Profile
 * @property {string} generator
 * @property {string} image
 * @property {string} unit
 * @property {number | null} rate
 * @property {boolean} mixedRates
 * @property {number} binBytes
 * @property {number} totalSamples
 * @property {number} totalTime
 * @property {number} countedTime what every share is a share of: all but the profiler's own
 * @property {number} busyTime
 * @property {"measured" | "estimated" | "none"} callers
 * @property {boolean} exact
 * @property {boolean} filtered
 * @property {number} functionsLeftOut
 * @property {number} arcsLeftOut
 * @property {number} detailedFunctions
 * @property {string[]} notices
 * @property {[name: string, kind: string, time: number, label: string][]} contexts
 * @property {FunctionRecord[]} functions by falling self time, the inlined ones last
 * @property {ArcRecord[]} arcs by falling time
 * @property {StackRecord[]} stacks parents first
 * @property {[file: string, problem: "" | "missing" | "newer" | "changed",
 *   lines: LineRecord[]][]} sources
 * @property {BinRecord[]} bins
 * @property {[flash: number, ram: number]} [size] with --size, as are the next three
 * @property {SizeRecord[]} [sections]
 * @property {SizeRecord[]} [files]
 * @property {SizeRecord[]} [symbols]
 * @property {[id: number, kind: string, withInterrupts: number, bounded: boolean,
 *   reserved: number][]} [roots] with --stack-usage, as is the next
 * @property {[id: number, reason: string, address: string][]} [gaps]
 */

class Figures {
  /** @param {FiguresRecord} record */
  constructor([samples, self, error, total, busy]) {
    this.samples = samples;
    this.self = self;
    this.error = error;
    this.total = total;
    this.busy = busy;
  }
}

class Routine {
  /** @param {FunctionRecord} record @param {number} id */
  constructor([name, address, file, line, codeBytes, calls, figures, extras = {}], id) {
    this.id = id;
    this.name = name;
    this.fullName = extras.fullName || name;
    this.kind = extras.kind || "";
    this.address = address;
    this.file = file;
    this.line = line;
    this.codeBytes = codeBytes;
    this.calls = calls;
    this.selfCalls = extras.selfCalls || 0;
    this.cycle = extras.cycle || 0;
    this.aliases = extras.aliases || [];
    this.stack = extras.stack || null;
    this.whole = new Figures(figures);
    this.apart = extras.apart ? new Figures(extras.apart) : this.whole;
    this.shownText = `${name} ${baseName(file)}`.toLowerCase();
    this.otherNames = [extras.fullName || "", ...this.aliases].join(" ").trim();
  }
}

/** @param {string} query */
function wordsOf(query) {
  return query.toLowerCase().split(" ").filter((word) => word);
}

class Model {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.routines = profile.functions.map((record, id) => new Routine(record, id));
    this.hasInlined = this.routines.some((routine) =>
      routine.kind === "inlined" || routine.apart !== routine.whole);
    this.hasIdle = profile.busyTime < profile.countedTime;
    this.inlinedApart = false;
    /** @type {Map<Routine, Figures> | null} what ran in the task or interrupt that is chosen */
    this.inContext = null;
  }

  /** @param {Routine} routine */
  figures(routine) {
    return this.inlinedApart ? routine.apart : routine.whole;
  }

  /** @param {Routine} routine */
  rowFigures(routine) {
    return this.inContext ? this.inContext.get(routine) || new Figures([0, 0, 0, 0, 0])
      : this.figures(routine);
  }

  /**
   * Narrows the table to the frames under a context's.
   * @param {Frame | null} context
   */
  chooseContext(context) {
    this.inContext = context && new Map();
    /** @type {(frame: Frame, callers: Routine[]) => void} */
    const visit = (frame, callers) => {
      const countsForCaller = !this.inlinedApart &&
        [frame, frame.routine || frame].some(({ kind }) => kind === "inlined");
      const routine = countsForCaller ? callers[callers.length - 1] : frame.routine;
      if (routine && this.inContext) {
        const [figures, whole] = [this.rowFigures(routine), this.figures(routine)];
        this.inContext.set(routine, figures);
        figures.self += frame.self;
        figures.busy += frame.kind === "idle" ? 0 : frame.self;
        figures.total += callers.includes(routine) ? 0 : frame.total;
        figures.error = whole.self > 0 ? whole.error * Math.sqrt(figures.self / whole.self) : 0;
      }
      frame.children.forEach((child) => visit(child, routine ? [...callers, routine] : callers));
    };
    if (context) {
      visit(context, []);
    }
  }

  /** The functions that the table has with no search. */
  listed() {
    return this.routines.filter((routine) => this.inContext ? this.inContext.has(routine)
      : this.inlinedApart || routine.kind !== "inlined");
  }

  /**
   * The functions that have every word of the query in their names, file name or address.
   * @param {string} query
   */
  search(query) {
    const words = wordsOf(query);
    return new Set(this.routines.filter((routine) => words.every((word) =>
      routine.shownText.includes(word) || routine.address === word ||
      routine.otherNames.toLowerCase().includes(word))));
  }

  /**
   * What a row must add to show why it was found.
   * @param {Routine} routine
   * @param {string} query
   */
  hiddenMatch(routine, query) {
    const hidden = wordsOf(query).filter((word) => !routine.shownText.includes(word));
    if (hidden.length === 0) {
      return "";
    }
    return hidden.includes(routine.address) ? routine.address : routine.otherNames;
  }

  /**
   * Of the whole run, from 0 to 1.
   * @param {number} time
   */
  share(time) {
    return this.profile.countedTime > 0 ? time / this.profile.countedTime : 0;
  }

  /** @param {number} time */
  busyShare(time) {
    return this.profile.busyTime > 0 ? time / this.profile.busyTime : 0;
  }

  /**
   * With its unit and about three digits.
   * @param {number} time
   */
  formatTime(time) {
    if (time === 0) {
      return "0";
    }
    let [value, unit] = [time, this.profile.unit.replace("instructions", "instr.")];
    if (unit === "seconds") {
      const step = Math.min(Math.max(Math.ceil(-Math.log10(time / 0.9995) / 3), 0), 3);
      [value, unit] = [time * 1000 ** step, ["s", "ms", "µs", "ns"][step]];
    }
    const digits = value >= 100 ? Math.round(value).toLocaleString("en-US")
      : value.toPrecision(3);
    return `${this.profile.unit === "seconds" || value >= 100 ? digits : Number(digits)} ${unit}`;
  }
}
