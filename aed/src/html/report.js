
// Only this many findings are added to the page at a time, however many there are.
const BATCH = 50;
const MENUS = ["kind", "class", "label", "suggested"];
const list = byId("findings");
let matching = [];

function drawSummary() {
  const checked = summary.files.filter(({ trusted }) => !trusted).map(({ path }) => path);
  byId("title").append(checked.join(", ") || "Corpus");
  document.title = `${byId("title").textContent} · aed report`;
  const sources = summary.files.map(({ path, format, trusted }) =>
    (summary.files.length > 1 ? `${path}${trusted ? " (trusted)" : ""}: ` : "") + format);
  byId("source").append([`Task: ${summary.task}`, ...sources].join(" · "));
  const { fit } = summary;
  const figures = [
    ["Findings", grouped(summary.findings)],
    [`Flagged ${noun}s`, `${grouped(summary.flagged_items)} (${percent(summary.flagged_items / summary.items)})`],
    [`Checked ${noun}s`, grouped(summary.items)],
    [summary.task === "multilabel" ? "Classes" : "Labels", grouped(summary.labels.length)],
  ];
  if (fit) {
    const name = `${fit.supplied ? "Your model's" : "Held-out"} ${fit.f1 === null ? "accuracy" : "F1"}`;
    figures.push([name, percent(fit.f1 ?? fit.accuracy)]);
  }
  for (const [name, value] of figures) {
    byId("figures").append(html("div", {}, html("dt", {}, name), html("dd", {}, value)));
  }
  const notes = summary.files.flatMap(({ path, notes }) =>
    notes.map(({ line, message }) => `${path}${line ? `:${line}` : ""}: ${message}`));
  const weak = fit?.weak ? ["The model is too weak to be trusted: many findings will be its own mistakes."] : [];
  for (const warning of [...weak, ...summary.warnings, ...notes]) {
    byId("warnings").append(html("li", {}, warning));
  }
  const encoder = summary.encoder ? `, on ${summary.encoder}` : "";
  byId("footer").append(`aed ${data.version}. Ranking: ${summary.detectors.join(", ")}${encoder}.`);
  byId("common").hidden = summary.common_words.length === 0;
  for (const { word, count } of summary.common_words) {
    const times = html("span", { class: "muted" }, ` ${grouped(count)}`);
    byId("common").querySelector("div").append(button({}, () => filterBy({ word }), word, times));
  }
}

function drawFinding(finding) {
  const { confidence, lines } = finding;
  const suggested = finding.suggested === finding.label ? null : finding.suggested;
  const certainty = confidence === null
    ? `score ${finding.score.toFixed(3)}`
    : `${Math.min(99, Math.round(100 * confidence))}%`;
  const head = html(
    "p",
    { class: "head" },
    html("span", { class: "kind" }, finding.kind),
    finding.class === null ? null : html("span", {}, finding.class),
    html("span", { class: finding.suggested === finding.label ? "" : "label given" }, finding.label),
    suggested === null ? null : html("span", { "aria-label": "should be" }, "→"),
    suggested === null ? null : html("span", { class: "label suggested" }, suggested),
    html("span", { class: "muted" }, certainty),
    html("span", { class: "muted place" }, finding.place),
  );
  const texts = lines.map((pieces, line) => {
    const role = lines.length > 1 ? ["given", "suggested"][line] : "";
    const piece = ([text, label]) =>
      label === null ? text : html("mark", { class: role }, text, label ? html("small", {}, label) : null);
    return html("p", { class: "text" }, ...pieces.map(piece));
  });
  const why = html("p", { class: "why" }, ...finding.reasons.map((reason) => html("span", {}, reason)));
  return html("li", { tabindex: -1 }, head, ...texts, why);
}

function showMore() {
  const shown = list.children.length;
  list.append(...matching.slice(shown, shown + BATCH).map(drawFinding));
  byId("more").hidden = list.children.length === matching.length;
}

function applyFilters() {
  const [search, word] = ["search", "word"].map((id) => byId(id).value.trim().toLowerCase());
  const menus = MENUS.map((id) => [id, byId(id).value]).filter(([, value]) => value !== "");
  const hasWord = ({ words }) => words === word || words.split(/[^\p{L}\p{M}\p{N}]+/u).includes(word);
  matching = data.findings.filter((finding) =>
    menus.every(([id, value]) => finding[id] === value)
    && finding.searchable.includes(search)
    && (word === "" || (finding.words.includes(word) && hasWord(finding))));
  const isFiltered = menus.length > 0 || search !== "" || word !== "";
  const all = counted(data.findings.length, "finding");
  byId("count").textContent = isFiltered ? `${grouped(matching.length)} of ${all}`
    : data.findings.length > 0 ? `${all}, the most suspicious first` : "No likely errors were found.";
  byId("clear").hidden = !isFiltered;
  list.replaceChildren();
  showMore();
}

function filterBy(values) {
  for (const id of [...MENUS, "search", "word"]) byId(id).value = values[id] ?? "";
  applyFilters();
}

function prepareFilters() {
  for (const finding of data.findings) {
    const pieces = finding.lines.at(-1);
    const text = pieces.map(([piece]) => piece).join("");
    const marked = pieces.filter(([, label]) => label !== null).map(([piece]) => piece);
    finding.words = (isSequence ? marked.join(" ") : text).toLowerCase();
    finding.searchable = `${text}\n${finding.place}`.toLowerCase();
  }
  for (const id of MENUS) {
    const options = tally(data.findings, (finding) => finding[id])
      .map(([value, count]) => html("option", { value }, `${value} (${grouped(count)})`));
    byId(id).append(html("option", { value: "" }, "any"), ...options);
    byId(id).addEventListener("change", applyFilters);
  }
  byId("class-filter").hidden = !hasClasses;
  byId("words").append(...summary.common_words.map(({ word }) => html("option", { value: word })));
  for (const id of ["search", "word"]) byId(id).addEventListener("input", applyFilters);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => filterBy({}));
  byId("more").addEventListener("click", showMore);
}

function moveFocus(by) {
  const next = Math.max(0, [...list.children].indexOf(document.activeElement) + by);
  if (next >= list.children.length) showMore();
  list.children[next]?.focus();
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("input")) moveFocus(1);
  else if (isTyping) return;
  else if (event.key === "/") byId("search").focus();
  else if (event.key === "j") moveFocus(1);
  else if (event.key === "k") moveFocus(-1);
  else if (event.key === "Escape") filterBy({});
  else return;
  event.preventDefault();
});

drawSummary();
prepareFilters();
applyFilters();
drawConfusions(data.findings, ({ class: name, label, suggested }) => filterBy({ class: name, label, suggested }));
drawHistogram(data.histogram);
drawMap(data.map);
