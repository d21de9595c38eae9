/* What the parts of the page share. Text from the profile only ever becomes text nodes. */
/* exported byId, element, formatCount, formatShare, shareCell, baseName, plainClick */
"use strict";

/**
 * @typedef {object} Actions What a part of the page may ask of the whole.
 * @property {(routine: Routine, remember?: boolean) => void} select
 * @property {(frame: Frame) => void} zoom
 * @property {(column: string) => void} sort
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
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
 */
function shareCell(share, className) {
  const cell = element("td", { className: `number bar ${className}` },
    share > 0 ? formatShare(share) : "");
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
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      action();
    }
  };
}
