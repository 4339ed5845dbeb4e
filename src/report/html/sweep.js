// A sweep or a check: its answer, accuracy against severity, and the map of classes and conditions.

const checked = "verdict" in summary;
const anyLabels = settings.labelled || settings.sweep.few_labels;
const measure = anyLabels ? data.words.measure : `${data.words.measure} against the clean answer`;
const words = (name) => name.replaceAll("_", " ").replace("jpeg", "JPEG");
const signed = (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}`;
const rateText = (rate) =>
  `${percent(rate.value)} (95% interval ${interval(rate)}, on ${counted(rate.images, "image")})`;
const changeNote = (change) =>
  `on ${counted(change.images, "image")}; 95% interval ${signed(change.low)} to ${signed(change.high)}`;
const VERDICTS = {
  better: ["good", "Better"],
  no_worse: ["good", "No worse"],
  inconclusive: ["warn", "Inconclusive"],
  worse: ["bad", anyLabels || summary.non_finite > 0 ? "Worse" : "Differs"],
};
const verdictBadge = (name) => h(`span.badge.${VERDICTS[name][0]}`, VERDICTS[name][1]);
const sweptModels = () => [{ ...data.sweep, model: summary.model }, ...(data.sweep.against ?? [])];

const shownExamples = new Set();

// A panel with the first card that `fits` and that no other panel has, if there is one.
function example(title, sentence, fits) {
  const cards = data.gallery.cards.filter(fits);
  const card = cards.find((one) => !shownExamples.has(one)) ?? cards[0];
  shownExamples.add(card);
  return h("div.panel.example", h("h3", title), h("p.note", sentence),
    card && h(settings.shape.width <= 100 ? "div.figures.coarse" : "div.figures", figures(card, card.found)));
}

const classTitle = (name) => (/^\d+$/.test(name) ? `Class ${name}` : name);
const underCondition = (name) => (card) => card.found.transforms.includes(name);
const ofClass = (name) => (card) => card.expected === name;

function conditionSentence({ severities, holds_until: holds }) {
  const measured = severities.filter((level) => level.accuracy.images > 0);
  const worst = measured.reduce((a, b) => (b.accuracy.value <= a.accuracy.value ? b : a));
  const next = measured.find((level) => level.severity > holds);
  const start = next ? `It gives way by severity ${next.severity}: ${next.in_units}.` : `It holds until severity ${holds}.`;
  return `${start} At ${worst.severity} its ${measure} is ${rateText(worst.accuracy)}.`;
}

// Classes that one condition harms, each with a sentence from `say`.
function pairPanels(title, pairs, say) {
  const one = (pair) => example(`${classTitle(pair.name)} under ${words(pair.condition)}`,
    `${pair.severity === null ? "Over all severities" : `At severity ${pair.severity}`}: ${say(pair)}.`,
    (card) => ofClass(pair.name)(card) && underCondition(pair.condition)(card));
  return pairs?.length > 0 && [h("h2", title), h("div.columns", pairs.slice(0, 3).map(one))];
}

function sizeSection() {
  const sizes = data.sweep.by_size ?? [];
  return sizes.length > 0 && h("div.panel", table("Found, by size", ["", "Found when clean", "Found under the conditions"],
    sizes.map(({ size, clean, found }) => [size, rateText(clean), rateText(found)])));
}

function sweepAnswer() {
  const { clean, accuracy, conditions, classes, mce } = data.sweep;
  const weakest = classes.filter((one) => one.clean.value > 0 && one.accuracy.images > 0 && one.accuracy.value < accuracy.value).slice(0, 3);
  if (conditions.length === 0) return (data.sweep.against ?? []).map((other) => h("p.lead", `${baseName(other.model)} gets ${rateText(other.clean)}.`));
  const few = weakest.some((one) => one.accuracy.images < 10);
  return [
    h("p.lead",
      accuracy.images === 0 ? "It needs a larger budget." : settings.labelled
        ? `Its ${measure} on clean images is ${rateText(clean)}. Over all the conditions and severities it is ${rateText(accuracy)}.`
        : `The images have no labels, so this measures ${measure}: ${rateText(accuracy)}, over all the conditions.`,
      mce !== undefined && ` Its mCE is ${(100 * mce).toFixed(1)}, where AlexNet has 100.`,
      (data.sweep.against ?? []).map((other) => ` ${baseName(other.model)} gets ${rateText(other.accuracy)}.`)),
    pairPanels("Classes that one condition hits hard", data.sweep.stand_outs,
      (pair) => `${rateText(pair.accuracy)}, from ${percent(pair.clean)} when clean`),
    h("h2", "Weakest conditions"),
    h("div.columns", conditions.filter((one) => one.accuracy.images > 0).slice(0, 3).map((one) =>
      example(capital(words(one.name)), conditionSentence(one), underCondition(one.name)))),
    classes.length > 1 && weakest.length > 0 && [
      h("h2", "Weakest classes"),
      h("p.note", "Those that are most surely below the mean, of the classes that it ever gets right when clean.", few && " With so few images a class, take these as hints."),
      h("div.cards", weakest.map((one) =>
        example(classTitle(one.name), `Under the conditions: ${rateText(one.accuracy)}.`, ofClass(one.name)))),
    ],
  ];
}

const changeTable = (title, parts) => h("div.panel", table(title, ["", "Change, points", "95% interval", "Images", "Verdict"],
  parts.map(({ name, change, verdict }) =>
    [name, signed(change.value), `${signed(change.low)} to ${signed(change.high)}`, number(change.images), verdictBadge(verdict)])));

function checkAnswer() {
  const lowest = (parts) => parts.filter((one) => one.change.value < -0.0005).slice(0, 3);
  const sentence = ({ change, verdict }) => [verdictBadge(verdict), ` ${signed(change.value)} points ${changeNote(change)}.`];
  const group = (title, parts, panelOf) => parts.length > 0 && [h("h2", title), h("div.columns", parts.map(panelOf))];
  const changeTile = (name, change) => tile(name, `${signed(change.value)} points`, changeNote(change));
  const conditions = group("Conditions that fell most", lowest(summary.by_condition), (one) =>
    example(capital(words(one.name)), sentence(one), underCondition(one.name)));
  const classes = group("Classes that most surely fell", lowest(summary.by_class), (one) =>
    example(classTitle(one.name), sentence(one), ofClass(one.name)));
  const least = (parts) => parts[0]?.verdict === "worse" ? parts[0].change.value : 0;
  return [
    h("p.lead", `Both models ran on the same images. Each change is the new model's ${measure} less the ` +
      "baseline's, and a verdict on a condition or a class allows for how many of them there are."),
    h("dl.tiles", changeTile("Overall", summary.change), changeTile("Clean images", summary.clean.change),
      tile("Regressions", number(summary.findings), `of ${counted(summary.inputs, "input")}: only the baseline is right`)),
    summary.diagnose && [h("h2", "To learn why"), h("pre", summary.diagnose)],
    data.check.measures.length > 0 && [h("h2", "Measures"), changeTable("Change by measure", data.check.measures)],
    data.check.not_judged.length > 0 && [h("h2", "Not judged"), h("ul.cautions", data.check.not_judged.map((text) => h("li", `${capital(text)}.`)))],
    pairPanels("Classes lost under one condition", summary.worse_pairs,
      ({ change }) => `${signed(change.value)} points ${changeNote(change)}`),
    least(summary.by_class) < least(summary.by_condition) ? [classes, conditions] : [conditions, classes],
  ];
}

function sweepOverview() {
  const notes = [
    ...(summary.remarks ?? []).map((remark) => `${remark}.`),
    ...summary.cautions.map((caution) => `${caution}.`),
    summary.advice && `Set-up: ${summary.advice}.`,
    !["done", "settled"].includes(summary.stopped) && "This is a part of the whole, and a fair sample of it. nnfuzz resume takes more.",
    summary.missing_shards.length > 0 && `Shards missing: ${summary.missing_shards.join(", ")}.`,
    summary.skipped_images > 0 && `Skipped: ${counted(summary.skipped_images, "unreadable image")}.`,
    !checked && summary.copies > 0 && `Left out: ${counted(summary.copies, "image")}, as each repeats another.`,
    !checked && summary.kinds.non_finite > 0 && `Scores are NaN or infinite on ${counted(summary.kinds.non_finite, "input")}.`,
  ].filter(Boolean);
  return [
    h("p.subject", checked && verdictBadge(summary.verdict), h("span.note",
      `${counted(summary.seeds.given, "image")} · ${counted(data.sweep.conditions.length, "condition")} · ` +
      `${counted(summary.inputs, "input")} in ${summary.seconds.toFixed(1)} s`)),
    h("h1", summary.answer),
    notes.length > 0 && h("ul.cautions", notes.map((note) => h("li", note))),
    checked ? checkAnswer() : sweepAnswer(),
  ];
}

function severitySection() {
  const models = sweptModels();
  const chart = ({ name, holds_until: holds }) => {
    const series = models.map((model, i) => {
      const levels = model.conditions.find((one) => one.name === name).severities;
      const points = [{ severity: 0, accuracy: model.clean }, ...levels]
        .filter(({ accuracy }) => accuracy.images > 0)
        .map(({ severity, accuracy, in_units: units = "clean" }) =>
          ({ ...accuracy, x: severity, y: accuracy.value, title: `${units}: ${rateText(accuracy)}` }));
      return { name: baseName(model.model), colour: i % 6, points };
    });
    const label = `${words(name)}, from clean to severe: ${series[0].points.map((point) => percent(point.y)).join(", ")}`;
    return panel(capital(words(name)), holds > 0 ? `Holds until ${holds}` : "Gives way at once",
      lineChart({ label, series, xTop: 5, xStep: 1, yLeast: 1, yStep: 0.25, xText: String, yText: shortPercent, width: 250, height: 150 }));
  };
  return data.sweep.conditions.length > 0 && [
    h("p.note", `${capital(measure)} against severity, weakest first; 0 is the clean image, and bands are 95% intervals. ` +
      "A model holds while it keeps 90% of what it gets right when clean."),
    models.length > 1 && legend(models.map((model, i) => [i % 6, model.model])),
    h("div.multiples", data.sweep.conditions.map(chart)),
    h("details", h("summary", "What each severity is"), severityTable()),
  ];
}

function severityTable() {
  const { conditions } = data.sweep;
  return h("div.panel", table("What each severity is", ["", ...conditions[0].severities.map((level) => String(level.severity))],
    conditions.map((one) => [words(one.name), ...one.severities.map((level) => level.in_units)]), "prose"));
}

function changeSection() {
  return checked && changeTable("Change by condition",
    [{ name: "clean", ...summary.clean }, ...summary.by_condition].map((part) => ({ ...part, name: words(part.name) })));
}

function mapSection() {
  const PAGE = 25;
  const { columns, rows } = data.map;
  const cell = (name, column, [figure, images, baseline]) => {
    if (images === 0) return h("td");
    const value = figure - (baseline ?? 0);
    const title = `${name}, ${words(column)}: ${percent(figure)} on ${counted(images, "image")}` +
      (checked ? `; the baseline ${percent(baseline)}` : "");
    return h(checked && value > 0 ? "td.gain" : "td", { title, style: `--heat: ${60 * (checked ? Math.abs(value) : 1 - value)}%` },
      `${checked && value > 0 ? "+" : ""}${Math.round(100 * value)}`);
  };
  const row = ({ name, cells }) =>
    [name, h("td.count", number(cells[0][1])), ...cells.map((counts, i) => cell(name, columns[i], counts))];
  const holder = h("div.panel");
  const search = h("input", { type: "search", name: "class-name", oninput: () => show(PAGE) });
  const more = h("button.all", { onclick: () => show(Infinity) }, "Show all");
  const status = h("span.note", { role: "status" });
  function show(count) {
    const matching = rows.filter(({ name }) => name.toLowerCase().includes(search.value.toLowerCase()));
    const shown = matching.slice(0, count);
    holder.replaceChildren(table("Classes by condition", ["", "images", ...columns.map(words)], shown.map(row), "matrix upright map"));
    more.hidden = shown.length === matching.length;
    status.textContent = `${number(shown.length)} of ${number(matching.length)} shown`;
  }
  show(PAGE);
  return rows.length > 0 && [
    h("p.note", checked ? "The change in points" : `${capital(measure)} in percent`,
      ", over all severities, weakest class first. A cell rests on few images: go by whole rows and columns."),
    h("div.controls", h("label", "Find a class", search), more, status),
    holder,
  ];
}
