/* The icicle graph: callers above their callees, each as wide as its time. */
/* global byId, element, formatCount, formatShare */
/* exported Icicle */
"use strict";

const FRAME_HEIGHT = 18; // as in page.css
const NARROWEST_FRAME = 3;
const NARROWEST_LABEL = 30;
const TALLEST_VIEW = 0.36; // of the window, until the user drags it
const ICICLE_HELP = "A profile has no stacks, so time is shared among callers by call count.";

/**
 * `left` and `width` are parts of the whole width.
 * @param {HTMLElement} box
 * @param {number} depth
 * @param {number} left
 * @param {number} width
 */
function placeBox(box, depth, left, width) {
  Object.assign(box.style,
    { top: `${depth * FRAME_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%` });
}

class Icicle {
  /** @param {Model} model @param {Actions} actions */
  constructor(model, actions) {
    this.model = model;
    this.actions = actions;
    this.canvas = byId("icicle");
    this.top = model.frames[0];
    this.width = 0;
    this.depth = 0;
    /** @type {Map<Frame, HTMLElement>} */
    this.boxes = new Map();
    /** @type {HTMLElement[]} */
    this.slivers = [];
    /** @type {Routine | null} */
    this.selected = null;
    /** @type {Set<Routine> | null} */
    this.matches = null;

    byId("flame").hidden = this.top.total === 0;
    byId("flame-status").textContent = ICICLE_HELP;
    byId("unzoom").onclick = () => actions.zoom(model.frames[0]);
    this.canvas.onmouseleave = () => {
      byId("flame-status").textContent = ICICLE_HELP;
    };
    window.addEventListener("resize", () => this.draw());
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.top = frame;
    byId("unzoom").style.visibility = frame.parent ? "visible" : "hidden";
    this.draw();
    const depth = parseFloat(this.boxOf(frame).style.top) / FRAME_HEIGHT;
    byId("icicle-view").scrollTop = (depth - 2) * FRAME_HEIGHT;
  }

  /** @param {Routine | null} selected @param {Set<Routine> | null} matches */
  highlight(selected, matches) {
    this.selected = selected;
    this.matches = matches;
    this.boxes.forEach((box, frame) => this.mark(box, frame));
  }

  /** @param {HTMLElement} box @param {Frame} frame */
  mark(box, { routine }) {
    box.classList.toggle("selected", routine !== null && routine === this.selected);
    box.classList.toggle("faded", this.matches !== null && !(routine && this.matches.has(routine)));
  }

  /** @param {Frame} frame */
  boxOf(frame) {
    return /** @type {HTMLElement} */ (this.boxes.get(frame));
  }

  draw() {
    const hadFocus = this.canvas.contains(document.activeElement);
    this.width = this.canvas.clientWidth;
    this.boxes.clear();
    this.slivers = [];
    const ancestors = [];
    for (let frame = this.top.parent; frame; frame = frame.parent) {
      ancestors.unshift(frame);
    }
    ancestors.forEach((frame, depth) => this.addBox(frame, depth, 0, 1).classList.add("ancestor"));
    this.addBoxes(ancestors.length);

    this.canvas.replaceChildren(...this.boxes.values(), ...this.slivers);
    this.canvas.style.height = `${this.depth * FRAME_HEIGHT}px`;
    // The first height stays, so that zooming does not move the table.
    const view = byId("icicle-view");
    if (!view.style.height) {
      view.style.height = `${Math.min(this.depth * FRAME_HEIGHT, TALLEST_VIEW * innerHeight)}px`;
    }
    this.boxOf(this.top).tabIndex = 0;
    if (hadFocus) {
      this.boxOf(this.top).focus({ preventScroll: true });
    }
  }

  /**
   * Lays out the top frame and all below it.
   * @param {number} depth
   */
  addBoxes(depth) {
    for (let level = [{ frame: this.top, left: 0 }]; level.length > 0; depth++) {
      const below = [];
      this.depth = depth + 1;
      for (const { frame, left } of level) {
        this.addBox(frame, depth, left, frame.total / this.top.total || 0);
        let next = left;
        for (const [index, child] of frame.children.entries()) {
          if (this.width * child.total / this.top.total < NARROWEST_FRAME) {
            this.addSlivers(frame.children.slice(index), depth + 1, next);
            break;
          }
          below.push({ frame: child, left: next });
          next += child.total / this.top.total;
        }
      }
      level = below;
    }
  }

  /**
   * @param {Frame} frame
   * @param {number} depth
   * @param {number} left
   * @param {number} width
   */
  addBox(frame, depth, left, width) {
    const share = formatShare(this.model.share(frame.total));
    const description = `${share}, ${this.model.formatTime(frame.total)}: ${frame.name}`;
    const describe = () => {
      byId("flame-status").textContent = description;
    };
    const box = element("button", { type: "button", tabIndex: -1, title: description,
      className: frame.routine ? "frame" : "frame pseudo", onmouseenter: describe,
      onfocus: describe, onclick: () => this.actions.zoom(frame),
      onkeydown: (event) => this.moveFocus(frame, event) });
    if (width * this.width >= NARROWEST_LABEL) {
      box.append(element("span", {}, frame.name));
    }
    if (width * this.width >= 8 * frame.name.length + 2 * NARROWEST_LABEL) {
      box.append(element("small", {}, share));
    }
    placeBox(box, depth, left, width);
    if (frame.routine) {
      const hottest = this.model.routines[0].self;
      box.style.setProperty("--heat", String(Math.sqrt(frame.routine.self / hottest)));
    }
    this.mark(box, frame);
    this.boxes.set(frame, box);
    return box;
  }

  /**
   * One box for frames that are too narrow to draw. A gap would read as their caller's own time.
   * @param {Frame[]} frames
   * @param {number} depth
   * @param {number} left
   */
  addSlivers(frames, depth, left) {
    const total = frames.reduce((sum, frame) => sum + frame.total, 0);
    const width = total / this.top.total;
    const title = `${formatShare(this.model.share(total))} in ${formatCount(frames.length)} ` +
      "more, too narrow to draw";
    if (width * this.width >= 1) {
      const box = element("div", { className: "frame slivers", title },
        element("small", {}, width * this.width >= 8 * NARROWEST_LABEL ? title : ""));
      placeBox(box, depth, left, width);
      this.slivers.push(box);
      this.depth = Math.max(this.depth, depth + 1);
    }
  }

  /** @param {Frame} frame @param {KeyboardEvent} event */
  moveFocus(frame, event) {
    const siblings = frame.parent ? frame.parent.children : [];
    const index = siblings.indexOf(frame);
    const neighbours = new Map([["ArrowUp", frame.parent],
      ["ArrowDown", frame.children.find((child) => this.boxes.has(child))],
      ["ArrowLeft", siblings[index - 1]], ["ArrowRight", siblings[index + 1]]]);
    if (neighbours.has(event.key) && !event.altKey) {
      event.preventDefault();
      const neighbour = neighbours.get(event.key);
      if (neighbour && this.boxes.has(neighbour)) {
        this.boxOf(neighbour).focus();
      }
    }
  }
}
