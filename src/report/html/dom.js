// The page's data, and the means of showing it. Text only ever enters the page as text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

// Attributes named on... are listeners. Children and attributes that are false are left out.
function fillNode(node, attributes, children) {
  const present = (value) => value !== false && value !== undefined && value !== null;
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (present(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(present));
  return node;
}

// h("p.note", {title: "..."}, children...); the attributes are optional.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length > 0) node.className = classes.join(" ");
  return fillNode(node, children[0]?.constructor === Object ? children.shift() : {}, children);
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fillNode(node, attributes, children);
}

const number = (value) => Math.round(value).toLocaleString("en-US");
const compact = (value) => value.toLocaleString("en-US", { notation: "compact" });
const amount = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capital = (text) => (text.startsWith("mAP") ? text : text[0].toUpperCase() + text.slice(1));
const baseName = (path) => path.split("/").filter(Boolean).pop() ?? path;

function percent(share, digits = share > 0 && share < 0.01 ? 2 : 1) {
  return `${(100 * share).toFixed(digits)}%`;
}

const interval = (rate) => `${percent(rate.low)} to ${percent(rate.high)}`;

const rateNote = (rate, noun = "image") => `of ${counted(rate.images, noun)}; 95% interval ${interval(rate)}`;

function shellWord(word) {
  return /^[\w\-./:=,+@%]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

// [value, how often], most frequent first.
function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

function panel(title, note, ...content) {
  return h("div.panel", h("h3", title), note && h("p.note", note), content);
}

// The first cell of each row heads it. Wide tables scroll, also by keyboard.
function table(label, headings, rows, kind = "") {
  const cell = (value) => (value instanceof HTMLTableCellElement ? value : h("td", value));
  const line = ([first, ...rest]) => h("tr", h("th", { scope: "row" }, first), rest.map(cell));
  const heading = (text) => h("th", { scope: "col" }, h("span", text));
  return h("div.scroll", { tabindex: 0, role: "region", "aria-label": label },
    h("table", { class: kind },
      h("thead", h("tr", headings.map(heading))),
      h("tbody", rows.map(line))));
}

const tile = (name, value, note) => h("div.tile", h("dt", name), h("dd", h("b", value), note));

const pictureAddress = (bytes) => `data:image/${bytes.startsWith("/9j/") ? "jpeg" : "png"};base64,${bytes}`;
const picture = (bytes, alt) => h("img", { src: pictureAddress(bytes), alt });

function download(name, type, text) {
  h("a", { href: URL.createObjectURL(new Blob([text], { type })), download: name }).click();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

// A section is its id, link, title and content. One whose content is false is left out.
function showPage(first, all) {
  const sections = all.filter(([, , , content]) => content);
  document.body.append(
    h("header", h("b", "nnfuzz"),
      h("nav", { "aria-label": "Sections" }, sections.map(([id, link]) => h("a", { href: `#${id}` }, link))),
      h("button.theme", { onclick: switchTheme, "aria-label": "Switch between light and dark" }, "◐")),
    h("main", h("section", { id: "overview" }, first),
      sections.map(([id, , title, content]) => h("section", { id }, h("h2", title), content))));
}

