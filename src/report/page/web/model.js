/* The profile, as html.c writes it and as the page uses it. Times are in the profile's unit. */
/* exported Model */
"use strict";

/**
 * @typedef {[name: string, address: string, file: string, line: number, samples: number,
 *   self: number, error: number, total: number, calls: number, selfCalls: number, cycle: number,
 *   profiler: boolean, aliases?: string[]]} FunctionRecord
 * @typedef {[caller: number, callee: number, count: number, time: number, kind: string,
 *   origin: string]} ArcRecord
 * @typedef {[parent: number, frame: number | string, total: number]} StackRecord
 * @typedef {[id: number, time: number, file: string, line: number, text: string]} LineRecord
 * @typedef {[id: number, time: number, address: string, bytes: number, text: string]} BinRecord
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
 * @property {boolean} filtered
 * @property {number} elidedTime
 * @property {number} functionsLeftOut
 * @property {number} arcsLeftOut
 * @property {number} detailedFunctions
 * @property {string[]} notices
 * @property {FunctionRecord[]} functions by falling self time
 * @property {ArcRecord[]} arcs by falling time
 * @property {StackRecord[]} stacks parents first
 * @property {LineRecord[]} lines
 * @property {BinRecord[]} bins
 */

class Routine {
  /** @param {FunctionRecord} record @param {number} id */
  constructor(record, id) {
    this.id = id;
    this.name = record[0];
    this.address = record[1];
    this.file = record[2];
    this.line = record[3];
    this.samples = record[4];
    this.self = record[5];
    this.error = record[6];
    this.total = record[7];
    this.calls = record[8];
    this.selfCalls = record[9];
    this.cycle = record[10];
    this.profiler = record[11];
    this.aliases = record[12] || [];
  }
}

/**
 * @typedef {object} Frame A node of the tree of estimated stacks.
 * @property {number} id
 * @property {Frame | null} parent
 * @property {Frame[]} children heaviest first
 * @property {Routine | null} routine
 * @property {string} name
 * @property {number} total
 */

class Model {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.routines = profile.functions.map((record, id) => new Routine(record, id));
    /** @type {Frame[]} */
    this.frames = [];
    profile.stacks.forEach((record) => this.addFrame(record));
    this.frames.forEach((frame) => frame.children.sort((a, b) => b.total - a.total));
    /** @type {string[] | null} */
    this.searchTexts = null;
  }

  /** @param {StackRecord} record */
  addFrame([parentId, label, total]) {
    const routine = typeof label === "number" ? this.routines[label] : null;
    const parent = this.frames[parentId] || null;
    const name = routine ? routine.name : String(label);
    const frame = { id: this.frames.length, parent, children: [], routine, name, total };
    this.frames.push(frame);
    if (parent) {
      parent.children.push(frame);
    }
  }

  /**
   * The functions that have every word of the query in their names, file or address.
   * @param {string} query
   */
  search(query) {
    const words = query.toLowerCase().split(" ").filter((word) => word);
    if (words.length === 0) {
      return this.routines.slice();
    }
    const texts = this.searchTexts = this.searchTexts ||
      this.routines.map((routine) =>
        `${routine.name} ${routine.aliases.join(" ")} ${routine.file}`.toLowerCase());
    return this.routines.filter((routine) =>
      words.every((word) => texts[routine.id].includes(word) || routine.address === word));
  }

  /** @param {Routine} routine @returns {Frame | undefined} */
  heaviestFrame(routine) {
    return this.frames.filter((frame) => frame.routine === routine)
      .sort((a, b) => b.total - a.total)[0];
  }

  /**
   * Of the whole run, from 0 to 1.
   * @param {number} time
   */
  share(time) {
    return this.profile.totalTime > 0 ? time / this.profile.totalTime : 0;
  }

  /**
   * With its unit and about three digits.
   * @param {number} time
   */
  formatTime(time) {
    if (time === 0) {
      return "0";
    }
    let [value, unit] = [time, this.profile.unit];
    if (unit === "seconds") {
      const step = Math.min(Math.max(Math.ceil(-Math.log10(time / 0.9995) / 3), 0), 3);
      [value, unit] = [time * 1000 ** step, ["s", "ms", "µs", "ns"][step]];
    }
    const digits = value >= 100 ? Math.round(value).toLocaleString("en-US")
      : value.toPrecision(3);
    return `${this.profile.unit === "seconds" || value >= 100 ? digits : Number(digits)} ${unit}`;
  }
}
