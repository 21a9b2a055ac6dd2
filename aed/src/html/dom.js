"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { summary } = data;
const isSequence = summary.task === "token" || summary.task === "span";
const hasClasses = summary.task === "multilabel" || summary.task === "aspect";
const noun = isSequence ? "sentence" : "row";

const grouped = (count) => count.toLocaleString("en");
const counted = (count, what) => `${grouped(count)} ${what}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(1)}%`;

// Children that are strings become text nodes, so nothing from a corpus is ever parsed as HTML.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== null));
  return node;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(attributes, action, ...children) {
  const node = html("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", action);
  return node;
}

// Each distinct key with its count, the commonest first.
function tally(values, keyOf) {
  const counts = new Map();
  for (const value of values) {
    const key = keyOf(value);
    if (key !== null) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]);
}
