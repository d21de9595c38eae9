/* What the parts of the page share. Text from the profile only ever becomes text nodes. */
/* exported byId, element, tag, formatCount, formatShare, shareCell, baseName, plainClick */
/* exported KIND_HELP */
"use strict";

/** Why a frame or a row is no ordinary function, by its name or else its kind. */
const KIND_HELP = new Map([
  ["<unknown>", "in no function of the image"],
  ["<incomplete>", "the stack could not be followed further up"],
  ["<other paths>", "stacks too light or too deep to list"],
  ["inlined", "inlined into its caller"],
  ["idle", "idle, and so not busy time"],
  ["cycle", "functions that call each other; how their time is shared is not known"],
  ["bundle", "too narrow to draw; select to open"],
]);

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Partial<HTMLElementTagNameMap[Name]>} properties
 * @param {...(Node | string)} children
 */
function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** @param {string} text @param {string} [help] */
function tag(text, help) {
  return element("span", { className: "tag", title: help || "" }, text);
}

const countFormat = new Intl.NumberFormat("en-US");

/** @param {number} count */
function formatCount(count) {
  return countFormat.format(count);
}

/** @param {number} share from 0 to 1 */
function formatShare(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/**
 * A percentage over a bar of that length.
 * @param {number} share
 * @param {string} className
 * @param {string} [mark] before the figure
 */
function shareCell(share, className, mark = "") {
  const cell = element("td", { className: `number bar ${className}` },
    share > 0 ? mark + formatShare(share) : "");
  cell.style.setProperty("--share", `${100 * Math.min(share, 1)}%`);
  return cell;
}

/** @param {string} path */
function baseName(path) {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

/**
 * A click handler that leaves opening a link in a new tab to the browser.
 * @param {() => void} action
 * @returns {(event: MouseEvent) => void}
 */
function plainClick(action) {
  return (event) => {
    if (!event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      action();
    }
  };
}
