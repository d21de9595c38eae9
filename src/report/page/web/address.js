/* The page's whole state is its address, so that links, reloading and the back button work. */
/* global element, plainClick */
/* exported Address */
"use strict";

/** @typedef {Record<string, string>} Changes An empty value is the default. */

class Address {
  /**
   * @param {(before: URLSearchParams | null, restored: boolean) => Changes} show draws the state,
   *   and returns what follows from it
   */
  constructor(show) {
    this.show = show;
    this.state = new URLSearchParams(location.hash.slice(1));
    this.gesture = "";
    /** @type {WeakMap<Element, Changes>} */
    this.links = new WeakMap();
    window.addEventListener("popstate", () => this.restore(this.state));
  }

  /** @param {string} key */
  get(key) {
    return this.state.get(key) || "";
  }

  /** @param {Changes} changes */
  with(changes) {
    const state = new URLSearchParams(this.state);
    for (const [key, value] of Object.entries(changes)) {
      if (value) {
        state.set(key, value);
      } else {
        state.delete(key);
      }
    }
    return state;
  }

  /** @param {URLSearchParams | null} before */
  restore(before) {
    this.state = new URLSearchParams(location.hash.slice(1));
    this.gesture = "";
    this.show(before, true);
    this.updateLinks();
  }

  /**
   * @param {Changes} changes
   * @param {string} [gesture] steps of one gesture, such as typing a word, are one step back
   */
  go(changes, gesture = "") {
    const before = this.state;
    this.state = this.with(changes);
    const isStep = String(this.state) !== String(before) && !(gesture && gesture === this.gesture);
    this.gesture = gesture;
    this.state = this.with(this.show(before, false));
    this.updateLinks();
    // Last, because a browser may refuse: in a sandboxed frame, or while a key is held down.
    history[isStep ? "pushState" : "replaceState"](null, "", `#${this.state}`);
  }

  /**
   * A link to the present state with some changes.
   * @param {Changes} changes
   * @param {Partial<HTMLAnchorElement>} properties
   * @param {...(Node | string)} children
   */
  link(changes, properties, ...children) {
    const link = element("a", { href: `#${this.with(changes)}`,
      onclick: plainClick(() => this.go(changes)), ...properties }, ...children);
    this.links.set(link, changes);
    return link;
  }

  updateLinks() {
    for (const link of document.querySelectorAll("a")) {
      link.setAttribute("href", `#${this.with(this.links.get(link) || {})}`);
    }
  }
}
