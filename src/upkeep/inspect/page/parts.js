"use strict";
// What the sections are made of. Text from the table reaches the document only as text nodes.

const byId = (id) => document.getElementById(id);

async function loadData(id) {
  const encoded = atob(byId(id).textContent);
  const bytes = new Uint8Array(encoded.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = encoded.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// Shows the characters that would be invisible, or would reorder the line.
function printable(text) {
  return text.replace(/[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (character) => {
    const hex = character.charCodeAt(0).toString(16).toUpperCase();
    if (character === "\n" || character === "\t") return JSON.stringify(character).slice(1, -1);
    return character <= "\xff" ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });
}

// Children are nodes or strings. Any that is false, null or empty is left out.
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat()) {
    if (child) node.append(typeof child === "string" ? printable(child) : child);
  }
  return node;
}

// `kind` is a tag and its classes, such as "span.quiet.clip".
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, ...children);
}

function coloured(colour, node) {
  node.style.setProperty("--colour", `var(--${colour})`);
  return node;
}

// Text that may be cut short, and is then whole in a tooltip.
function clipped(kind, text, whole = text) {
  return Object.assign(element(`${kind}.clip`, text), { title: printable(whole) });
}

function pairs(entries) {
  return element("dl.pairs", entries.flatMap(([key, value]) => [element("dt", key), element("dd", value)]));
}

function meter(share) {
  const level = element("span");
  level.style.width = `${Math.max(100 * share, share > 0 ? 4 : 0)}%`;
  return element("span.meter", level);
}

const NUMBERS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const grouped = (number) => NUMBERS.format(number);
const several = (number, noun) => `${grouped(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;

function size(bytes) {
  const units = ["B", "KB", "MB", "GB", "TB", "PB", "EB"];
  let unit = 0;
  for (; bytes >= 1024; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit > 0 && bytes < 10 ? 1 : 0)} ${units[unit]}`;
}

function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  return share > 0 && share < 0.1 ? "<0.1%" : `${Number(share.toFixed(1))}%`;
}

function relative(table, path) {
  let root = table.location;
  while (root.endsWith("/")) root = root.slice(0, -1);
  return path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path;
}

// `describe` gives the lines to show for a pointer event, or nothing.
function withTip(node, describe) {
  const tip = byId("tip");
  node.addEventListener("pointerleave", () => (tip.hidden = true));
  node.addEventListener("pointermove", (event) => {
    const lines = describe(event);
    tip.hidden = !lines;
    if (!lines) return;
    fill(tip, lines.filter(Boolean).map((line) => element("p", line)));
    tip.style.left = "0";
    const { width, height } = tip.getBoundingClientRect();
    const below = event.clientY + 16;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - width - 20))}px`;
    tip.style.top = `${below + height < innerHeight ? below : event.clientY - height - 10}px`;
  });
  return node;
}

const ROW_HEIGHT = 28;

// A list of any length, of which only the rows in view are in the document.
class LongList {
  // `render` makes the row of an item. `activate` is called when one whose role is "button" is
  // clicked, or gets Enter or a space.
  constructor(viewport, render, activate) {
    Object.assign(this, { viewport, render, activate, items: [], rows: new Map() });
    this.sheet = viewport.appendChild(element("div"));
    viewport.addEventListener("scroll", () => this.draw());
  }

  show(items = this.items) {
    const focused = [...this.rows].find(([, row]) => row === document.activeElement);
    this.items = items;
    this.rows.clear();
    this.sheet.replaceChildren();
    this.sheet.style.height = `${items.length * ROW_HEIGHT}px`;
    this.draw();
    if (focused) this.rows.get(focused[0])?.focus({ preventScroll: true });
  }

  reveal(index) {
    this.viewport.scrollTop = (index - 3) * ROW_HEIGHT;
    this.draw();
  }

  draw() {
    const { scrollTop, clientHeight } = this.viewport;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - 8);
    const end = Math.min(this.items.length, first + Math.ceil(clientHeight / ROW_HEIGHT) + 16);
    for (const [index, row] of this.rows) {
      if (index >= first && index < end) continue;
      row.remove();
      this.rows.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (this.rows.has(index)) continue;
      this.sheet.insertBefore(this.makeRow(index), this.rows.get(index + 1) ?? null);
    }
  }

  makeRow(index) {
    const item = this.items[index];
    const row = this.render(item);
    row.style.top = `${index * ROW_HEIGHT}px`;
    this.rows.set(index, row);
    if (row.getAttribute("role") !== "button") return row;
    row.tabIndex = 0;
    // Selecting an id or a path, to copy it, also ends in a click.
    row.onclick = () => getSelection().isCollapsed && this.activate(item);
    row.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.activate(item);
    };
    return row;
  }
}
