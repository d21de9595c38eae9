/* The call tree, from the top down and from the bottom up. A frame's address is the path to it. */
/* global formatCount */
/* exported Stacks */
"use strict";

class Frame {
  /**
   * @param {Frame | null} parent
   * @param {{routine: Routine | null, name: string, kind: string}} label
   */
  constructor(parent, { routine, name, kind }) {
    this.parent = parent;
    this.routine = routine;
    this.name = name;
    this.kind = kind;
    this.self = 0;
    this.total = 0;
    this.step = ""; // from its parent: its place among the children, or a range of them
    /** @type {Frame[]} */
    this.known = [];
    /** @type {[Frame, number][]} from the bottom up: whose children these are, and their time */
    this.unfolded = [];
  }

  /** Heaviest first. From the bottom up, they are found when first asked for. */
  get children() {
    if (this.unfolded.length > 0) {
      /** @type {Map<Routine | string, Frame>} */
      const found = new Map();
      for (const [source, time] of this.unfolded.splice(0)) {
        const frame = found.get(source.routine || source.name) || new Frame(this, source);
        found.set(source.routine || source.name, frame);
        frame.total += time;
        if (source.parent && source.parent.parent) {
          frame.unfolded.push([source.parent, time]);
        }
      }
      this.known = [...found.values()];
      this.rank();
    }
    return this.known;
  }

  rank() {
    this.known.sort((a, b) => b.total - a.total);
    this.known.forEach((child, index) => {
      child.step = String(index);
    });
  }

  /**
   * One frame in place of a run of its children.
   * @param {Frame[]} children
   */
  bundle(children) {
    const name = `${formatCount(children.length)} more`;
    const bundle = new Frame(this, { routine: null, name, kind: "bundle" });
    bundle.known = children;
    bundle.total = children.reduce((sum, child) => sum + child.total, 0);
    bundle.step = `${children[0].step}-${children[children.length - 1].step}`;
    return bundle;
  }

  /** From the root down. */
  ancestors() {
    const frames = [];
    for (let frame = this.parent; frame; frame = frame.parent) {
      frames.push(frame);
    }
    return frames.reverse();
  }

  path() {
    return [...this.ancestors(), this].slice(1).map((frame) => frame.step).join(".");
  }
}

class Stacks {
  /** @param {Model} model */
  constructor(model) {
    this.contextLabels = new Set(model.profile.contexts.map((context) => context[3]));
    /** @type {Frame[]} */
    this.frames = [];
    for (const [parentId, label, self, total, kind] of model.profile.stacks) {
      const routine = typeof label === "number" ? model.routines[label] : null;
      const frame = new Frame(this.frames[parentId] || null,
        { routine, name: routine ? routine.name : String(label), kind });
      this.frames.push(Object.assign(frame, { self, total }));
      if (frame.parent) {
        frame.parent.known.push(frame);
      }
    }
    this.frames.forEach((frame) => frame.rank());
    this.topDown = this.frames[0];
    this.bottomUp = Object.assign(new Frame(null, this.topDown), { total: this.topDown.total });
    this.bottomUp.unfolded = this.frames.filter((frame) => frame.parent && frame.self > 0)
      .map((frame) => [frame, frame.self]);
  }

  /**
   * The frame at a path, or as far along it as there are frames.
   * @param {string} path
   * @param {boolean} bottomUp
   */
  find(path, bottomUp) {
    let frame = bottomUp ? this.bottomUp : this.topDown;
    for (const step of path.match(/\d+(-\d+)?/g) || []) {
      const [first, last] = step.split("-").map(Number);
      if (!frame.children[first] || last < first) {
        break;
      }
      if (last !== undefined) {
        return frame.bundle(frame.children.slice(first, last + 1));
      }
      frame = frame.children[first];
    }
    return frame;
  }

  /**
   * The task or interrupt that a frame at this path, from the top down, belongs to.
   * @param {string} path
   */
  contextOf(path) {
    const frame = this.find(path.split(".")[0], false);
    return this.contextLabels.has(frame.name) && !frame.routine ? frame : null;
  }

  /** @param {Routine} routine @param {boolean} bottomUp @returns {Frame | undefined} */
  heaviest(routine, bottomUp) {
    return (bottomUp ? this.bottomUp.children : this.frames)
      .filter((frame) => frame.routine === routine).sort((a, b) => b.total - a.total)[0];
  }

  /** The frames in the deepest stack that has a visible share of the time. */
  depth() {
    let depth = 0;
    for (let level = [this.topDown]; level.length > 0; depth++) {
      level = level.flatMap((frame) => frame.children)
        .filter((frame) => frame.total * 1000 > this.topDown.total);
    }
    return depth;
  }

  /**
   * A function's callers or callees in the source code, with the time under each, counted once.
   * @param {Routine} routine
   * @param {boolean} callers
   */
  neighbours(routine, callers) {
    /** @type {Map<Routine, number>} */
    const times = new Map();
    for (const frame of this.frames) {
      const above = frame.parent && frame.parent.routine;
      const [own, other] = callers ? [frame.routine, above] : [above, frame.routine];
      if (own === routine && other && !frame.ancestors().some((outer) =>
        outer.routine === frame.routine && outer.parent && outer.parent.routine === above)) {
        times.set(other, (times.get(other) || 0) + frame.total);
      }
    }
    return [...times].sort((a, b) => b[1] - a[1]);
  }
}
