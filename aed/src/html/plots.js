
const PLOT = { width: 350, left: 40, right: 342, top: 8 };
const MOST_LABELS = 12;

const legend = () =>
  html("p", { class: "legend muted" }, html("span", {}, "not flagged"), html("span", {}, "flagged"));

// An empty plot with grid lines at `rows` and marks at `columns`, each a [share of the axis, text].
function frame(description, bottom, rows, columns, caption) {
  const x = (share) => PLOT.left + share * (PLOT.right - PLOT.left);
  const y = (share) => bottom - share * (bottom - PLOT.top);
  const box = `0 0 ${PLOT.width} ${bottom + 32}`;
  const plot = svg("svg", { viewBox: box, role: "img", "aria-label": description });
  for (const [share, text] of rows) {
    plot.append(
      svg("line", { x1: x(0), x2: x(1), y1: y(share), y2: y(share) }),
      svg("text", { x: x(0) - 5, y: y(share) + 4, "text-anchor": "end" }, text),
    );
  }
  for (const [share, text] of columns) {
    const anchor = share === 0 ? "start" : share === 1 ? "end" : "middle";
    plot.append(svg("text", { x: x(share), y: bottom + 14, "text-anchor": anchor }, text));
  }
  plot.append(svg("text", { x: x(0.5), y: bottom + 28, "text-anchor": "middle" }, caption));
  return { plot, x, y };
}

function drawHistogram({ low, high, bins }) {
  const most = Math.max(1, ...bins.map(([plain, flagged]) => plain + flagged));
  const height = (count) => Math.log1p(count) / Math.log1p(most);
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  const rows = [[0, "0"]];
  for (let count = 10; count <= most; count *= 10) rows.push([height(count), compact.format(count)]);
  const scoreAt = (share) => (low + share * (high - low)).toFixed(2);
  const columns = [0, 0.5, 1].map((share) => [share, scoreAt(share)]);
  const { plot, x, y } = frame("Histogram of the scores", 110, rows, columns, "more suspicious →");
  bins.forEach(([plain, flagged], bin) => {
    const [from, to] = [bin / bins.length, (bin + 1) / bins.length];
    const title = `${scoreAt(from)} to ${scoreAt(to)}: ${counted(plain + flagged, noun)}, ${grouped(flagged)} flagged`;
    for (const [kind, count] of [["plain", plain + flagged], ["flagged", flagged]]) {
      const top = y(height(count));
      const shape = { class: kind, x: x(from), width: x(to) - x(from) - 1, y: top, height: y(0) - top };
      plot.append(svg("rect", shape, svg("title", {}, title)));
    }
  });
  byId("histogram").querySelector("p").append(`The number of ${noun}s, on a logarithmic scale.`);
  byId("histogram").append(plot, legend());
}

function drawMap(points) {
  byId("map").hidden = !points;
  if (!points) return;
  const widest = Math.max(0.05, ...points.map(([variability]) => variability));
  const rows = [0, 0.5, 1].map((share) => [share, share.toFixed(1)]);
  const columns = [0, 0.5, 1].map((share) => [share, (share * widest).toFixed(2)]);
  const { plot, x, y } = frame("Data map", 190, rows, columns, "variability");
  const turned = { transform: `translate(10 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" };
  plot.append(svg("text", turned, "confidence"));
  for (const [kind, wanted] of [["plain", false], ["flagged", true]]) {
    const dots = points
      .filter(([, , flagged]) => flagged === wanted)
      .map(([across, up]) => `M${x(across / widest).toFixed(1)} ${y(up).toFixed(1)}h0`);
    plot.append(svg("path", { class: kind, d: dots.join("") }));
  }
  byId("map").append(plot, legend());
}

// `choose` is called with one of the findings in a cell.
function drawConfusions(findings, choose) {
  const changes = findings.filter(({ suggested }) => suggested !== null);
  const section = byId("confusions");
  section.hidden = changes.length === 0;
  const rowOf = (finding) => (hasClasses ? finding.class : finding.label);
  const columnOf = ({ label, suggested }) => (hasClasses ? `${label} → ${suggested}` : suggested);
  const all = [rowOf, columnOf].map((keyOf) => tally(changes, keyOf).map(([name]) => name));
  const [rows, columns] = all.map((names) => names.slice(0, MOST_LABELS).sort());
  const cells = rows.map((row) => {
    const inRow = changes.filter((finding) => rowOf(finding) === row);
    return columns.map((column) => inRow.filter((finding) => columnOf(finding) === column));
  });
  const most = Math.max(...cells.flat().map((cell) => cell.length));
  const cellOf = (cell, row, column) => {
    if (cell.length === 0) return html("td", {});
    const name = `${row}, ${column}: ${counted(cell.length, "finding")}`;
    const attributes = { style: `--heat: ${cell.length / most}`, title: name, "aria-label": name };
    return html("td", {}, button(attributes, () => choose(cell[0]), grouped(cell.length)));
  };
  const heading = (scope, name) => html("th", { scope, title: name }, html("span", {}, name));
  const isTurned = columns.join("").length > 24 || columns.some((name) => name.length > 7);
  section.querySelector("div").append(html(
    "table",
    { class: isTurned ? "turned" : "" },
    html("tr", {}, html("th", {}), ...columns.map((name) => heading("col", name))),
    ...rows.map((row, down) => html(
      "tr",
      {},
      heading("row", row),
      ...cells[down].map((cell, across) => cellOf(cell, row, columns[across])),
    )),
  ));
  section.querySelector("p").append(
    hasClasses ? "Classes down, changes across." : "Given labels down, suggested across.",
    changes.some(({ label, suggested }) => label === suggested) ? " The same label means a wrong boundary." : "",
    all.some((names) => names.length > MOST_LABELS) ? ` The ${MOST_LABELS} commonest are shown.` : "",
  );
}
