/* The icicle graph: each frame is as wide as its time, with its callees or its callers below it. */
/* global byId, element, formatShare, selecting, KIND_HELP */
/* exported Icicle */
"use strict";

const FRAME_HEIGHT = 18; // as in page.css
const NARROWEST_FRAME = 3;
const NARROWEST_LABEL = 30;
const WIDEST_BUNDLE = 1 / 6; // so that opening a bundle always comes closer to its frames
const CALLERS_HELP = {
  measured: "",
  estimated: "This profile has no stacks, so time is shared among callers by call count.",
  none: "This profile has no stacks and no calls, so callers are not known.",
};

class Icicle {
  /** @param {Model} model @param {Stacks} stacks @param {Address} address */
  constructor(model, stacks, address) {
    this.model = model;
    this.stacks = stacks;
    this.address = address;
    this.canvas = byId("icicle");
    this.top = stacks.topDown;
    this.width = 0;
    this.hottest = model.routines.reduce((most, routine) => Math.max(most, routine.apart.self), 0);
    /** @type {Map<Frame, {box: HTMLElement, depth: number, left: number}>} row by row */
    this.boxes = new Map();
    /** @type {Routine | null} */
    this.selected = null;
    /** @type {Set<Routine> | null} */
    this.matches = null;

    byId("flame").hidden = this.top.total === 0;
    byId("estimate").hidden = model.profile.callers !== "estimated";
    byId("icicle-view").style.setProperty("--depth", String(stacks.depth()));
    byId("views").append(address.link({ view: "", zoom: "" }, { id: "top-down" }, "Top down"),
      address.link({ view: "bottom-up", zoom: "" }, { id: "bottom-up" }, "Bottom up"));
    byId("views").before(address.link({ zoom: "" }, { id: "unzoom" }, "Reset zoom"));
    this.canvas.onmouseleave = () => this.explain();
    window.addEventListener("resize", () => this.draw());
  }

  isBottomUp() {
    return this.address.get("view") === "bottom-up";
  }

  explain() {
    byId("flame-status").textContent = CALLERS_HELP[this.model.profile.callers] ||
      (this.isBottomUp() ? "Self time, with callers below." : "Callers above their callees.");
  }

  zoom() {
    this.top = this.stacks.find(this.address.get("zoom"), this.isBottomUp());
    byId("unzoom").hidden = !this.top.parent;
    byId("top-down").setAttribute("aria-current", String(!this.isBottomUp()));
    byId("bottom-up").setAttribute("aria-current", String(this.isBottomUp()));
    this.explain();
    this.draw();
    byId("icicle-view").scrollTop = (this.top.ancestors().length - 2) * FRAME_HEIGHT;
  }

  /** @param {Routine | null} selected @param {Set<Routine> | null} matches */
  highlight(selected, matches) {
    this.selected = selected;
    this.matches = matches;
    this.boxes.forEach(({ box }, { routine }) => {
      box.classList.toggle("selected", routine !== null && routine === selected);
      box.classList.toggle("faded", matches !== null && !(routine && matches.has(routine)));
    });
  }

  draw() {
    const hadFocus = this.canvas.contains(document.activeElement);
    this.width = this.canvas.clientWidth;
    this.boxes.clear();
    const ancestors = this.top.ancestors();
    ancestors.forEach((frame, depth) => this.addBox(frame, depth, 0, 1).classList.add("ancestor"));
    const topBox = this.addBox(this.top, ancestors.length, 0, 1);
    let rows = 0;
    for (const [frame, { depth, left }] of this.boxes) {
      if (frame === this.top || (depth > ancestors.length && frame.kind !== "bundle")) {
        this.addChildren(frame, depth + 1, left);
      }
      rows = depth + 1;
    }
    this.canvas.replaceChildren(...[...this.boxes.values()].map(({ box }) => box));
    this.canvas.style.height = `${rows * FRAME_HEIGHT}px`;
    this.highlight(this.selected, this.matches);
    topBox.tabIndex = 0;
    if (hadFocus) {
      topBox.focus({ preventScroll: true });
    }
  }

  /**
   * Frames too narrow to draw are bundled, as a gap would read as their parent's own time.
   * @param {Frame} frame
   * @param {number} depth
   * @param {number} left
   */
  addChildren(frame, depth, left) {
    const children = frame.children;
    for (let start = 0, end = 1; start < children.length; start = end++) {
      let width = children[start].total / this.top.total;
      const isNarrow = width * this.width < NARROWEST_FRAME;
      while (isNarrow && end < children.length && width < WIDEST_BUNDLE) {
        width += children[end++].total / this.top.total;
      }
      if (width * this.width >= 1) {
        this.addBox(!isNarrow ? children[start]
          : (children[start].parent || frame).bundle(children.slice(start, end)), depth, left,
        width);
      }
      left += width;
    }
  }

  /**
   * `left` and `width` are parts of the whole width.
   * @param {Frame} frame
   * @param {number} depth
   * @param {number} left
   * @param {number} width
   */
  addBox(frame, depth, left, width) {
    const { model } = this;
    const share = formatShare(model.share(frame.total));
    const help = KIND_HELP.get(frame.name) || KIND_HELP.get(frame.kind);
    const description = `${share}, ${model.formatTime(frame.total)}: ` +
      (frame.routine ? frame.routine.fullName : frame.name) + (help ? ` (${help})` : "");
    const describe = () => {
      byId("flame-status").textContent = description;
    };
    const box = this.address.link(
      { zoom: frame.path(), ...(frame.routine ? selecting(frame.routine) : {}) },
      { tabIndex: -1, title: description, onmouseenter: describe, onfocus: describe,
        className: `frame ${frame.routine ? "" : "pseudo"} ${frame.kind}`,
        onkeydown: (event) => this.moveFocus(depth, left, width, event) });
    if (width * this.width >= NARROWEST_LABEL) {
      box.append(element("span", {}, frame.name));
    }
    if (width * this.width >= 8 * frame.name.length + 2 * NARROWEST_LABEL) {
      box.append(element("small", {}, share));
    }
    Object.assign(box.style,
      { top: `${depth * FRAME_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%` });
    if (frame.routine) {
      box.style.setProperty("--heat", String(Math.sqrt(frame.routine.apart.self / this.hottest)));
    }
    this.boxes.set(frame, { box, depth, left });
    return box;
  }

  /**
   * @param {number} depth
   * @param {number} left
   * @param {number} width
   * @param {KeyboardEvent} event
   */
  moveFocus(depth, left, width, event) {
    if (!event.key.startsWith("Arrow") || event.altKey) {
      return;
    }
    const row = (/** @type {number} */ step) =>
      [...this.boxes.values()].filter((other) => other.depth === depth + step);
    const next = new Map([
      ["ArrowUp", row(-1).filter((other) => other.left <= left).pop()],
      ["ArrowDown", row(1).find((other) => other.left >= left && other.left < left + width)],
      ["ArrowLeft", row(0).filter((other) => other.left < left).pop()],
      ["ArrowRight", row(0).find((other) => other.left > left)]]).get(event.key);
    event.preventDefault();
    if (next) {
      next.box.focus();
    }
  }
}
