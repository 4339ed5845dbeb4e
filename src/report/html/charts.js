// Line charts, bars and the confusion matrix.

// A round step that covers `top` in about four.
function tickStep(top) {
  const power = 10 ** Math.floor(Math.log10(top / 4));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= top / 4);
}

function ticks(top, step = tickStep(top)) {
  return Array.from({ length: Math.floor(top / step + 1e-9) + 1 }, (_, i) => i * step);
}

const shortPercent = (share) => `${+(100 * share).toFixed(2)}%`;

// Each series is {name, colour, points: [{x, y, low?, high?, title?}]}. Both axes start at zero.
function lineChart({ label, series, xTitle, xText, yText, xTop, xStep, yLeast, yStep, width, height }) {
  const points = series.flatMap((line) => line.points);
  const highest = points.reduce((top, point) => Math.max(top, point.y), yLeast);
  yStep ??= tickStep(highest);
  const yTop = Math.ceil(highest / yStep - 1e-9) * yStep;
  xTop ??= points.reduce((top, point) => Math.max(top, point.x), 4);
  const [left, right, top, bottom] = [44, width - 18, 8, height - (xTitle ? 38 : 22)];
  const x = (value) => +(left + (value / xTop) * (right - left)).toFixed(1);
  const y = (value) => +(bottom - (Math.min(value, yTop) / yTop) * (bottom - top)).toFixed(1);
  const path = (line, key) => line.map((point) => `${x(point.x)},${y(point[key])}`);

  const draw = ({ name, colour, points: line }) =>
    svg("g", { style: `color: var(--series-${colour})` },
      line.length > 0 && "low" in line[0] &&
        svg("polygon", { points: [...path(line, "high"), ...path(line, "low").reverse()].join(" ") }),
      svg("polyline", { points: path(line, "y").join(" ") }, svg("title", {}, name)),
      line.filter((point) => point.title).map((point) =>
        svg("circle", { cx: x(point.x), cy: y(point.y), r: 3 }, svg("title", {}, point.title))));

  return svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    ticks(yTop, yStep).map((value) => [
      svg("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, yText(value)),
    ]),
    ticks(xTop, xStep).map((value) =>
      svg("text", { x: x(value), y: bottom + 16, "text-anchor": "middle" }, xText(value))),
    xTitle && svg("text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, xTitle),
    series.map(draw));
}

function legend(entries) {
  return h("ul.legend", entries.map(([colour, text]) =>
    h("li", h("i", { style: `background: var(--series-${colour})` }), text)));
}

// `before` is a part of `share` that is drawn darker.
function meter(share, before = 0) {
  const bar = (kind, value) => h(`i.${kind}`, { style: `width: ${100 * value}%` });
  return h("span.meter", { "aria-hidden": true }, bar("after", share), bar("before", before));
}

// Rows of {name, value, text}, scaled to `top`.
function bars(rows, top = Math.max(1, ...rows.map((row) => row.value))) {
  return h("ul.bars", rows.map(({ name, value, text }) =>
    h("li", h("span.name", { title: name }, name), meter(value / top), h("span.value", text))));
}

// `content` may put something else than its text in a cell that is not empty. A cell that is not
// `heated` stays plain, and has no part in the scale.
function confusionMatrix({ rows, columns, counts }, corner, { content = (text) => text, heated = () => true } = {}) {
  const top = Math.max(1, ...counts.flatMap((line, row) => line.filter((_, column) => heated(row, column))));
  const cell = (count, row, column) =>
    h("td", {
      title: `${rows[row]} → ${columns[column]}: ${number(count)}`,
      style: `--heat: ${count > 0 && heated(row, column) ? 8 + 52 * Math.sqrt(count / top) : 0}%`,
    }, count > 0 ? content(compact(count), row, column) : "");
  const upright = columns.some((name) => name.length > 3) ? " upright" : "";
  return table("Confusion matrix", [corner, ...columns],
    rows.map((name, row) => [name, ...counts[row].map((count, i) => cell(count, row, i))]),
    `matrix${upright}`);
}

