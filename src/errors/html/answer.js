// The first screen, and the sections that back it up. One with nothing to show is false.

const EXAMPLES = 5;

const shownExamples = new Set();

// Of boxes it takes those that are easiest to see: thick ones, away from the photo's edge.
function examplesOf(filter) {
  const clarity = ({ frame }, { box }) =>
    (box ? Math.min(box[2] - box[0], box[3] - box[1]) * (box.some((side, i) => Math.abs(side - frame[i]) < 3) ? 0.2 : 1) : 0);
  const examples = imagesWith(filter).filter(({ image }) => image.picture).map(({ image, mistakes }) =>
    ({ image, mistake: mistakes.reduce((a, b) => (clarity(image, b) > clarity(image, a) ? b : a)) }));
  examples.sort((a, b) => shownExamples.has(a.image) - shownExamples.has(b.image) || clarity(b.image, b.mistake) - clarity(a.image, a.mistake));
  return examples.slice(0, EXAMPLES).map(({ image, mistake }) => {
    shownExamples.add(image);
    return photo(image, [mistake], true);
  });
}

function weaknessPanel({ kind, title, text, fix, filter }, place) {
  const examples = filter ? examplesOf(filter) : kind === "labels" ? data.suspects.slice(0, EXAMPLES).map(suspectPhoto) : [];
  const section = { labels: "suspects", threshold: "threshold" }[kind];
  return h("div.panel.weakness", h("h3", `${place + 1}. ${capital(title)}`),
    h("p.note", sentence(text)), h("p", h("b", "To do: "), sentence(fix)),
    examples.length > 0 && h("div.examples", examples),
    filter && examples.length > 0 && opener("button", filter, "Show these mistakes"),
    section && h("button", { onclick: () => (location.hash = section) }, kind === "labels" ? "Review the labels" : "Show the curves"));
}

function overview() {
  const figure = ([key, title]) => tile(capital(title), percent(summary[key]), `95% interval ${interval(summary[`${key}_rate`])}`);
  const name = baseName(summary.model);
  return [
    h("p.subject", h("b", name), h("span.note", `${counted(summary.mistakes, words.mistake)} in ${counted(summary.images, "image")}`)),
    h("h1", summary.weaknesses.length > 0 ? capital(summary.weaknesses[0].title) : summary.answer),
    summary.weaknesses.length > 0 && h("p.lead", sentence(summary.weaknesses[0].fix)),
    summary.cautions.length > 0 && h("ul.cautions", summary.cautions.map((caution) => h("li", `${caution}.`))),
    h("dl.tiles", words.figures.slice(0, 4).map(figure)),
    summary.weaknesses.length > 0 && [h("h2", "What costs the most"), h("div.columns.weaknesses", summary.weaknesses.map(weaknessPanel))],
  ];
}

function collectSection() {
  const need = ({ name, text, scarce }) =>
    h("li", h("b", capital(name)), scarce && [" ", h("span.tag", "hardly in the data")], h("div.note", `${text}.`));
  return [
    summary.collect.length > 0 && h("div.panel", h("ul.needs", summary.collect.map(need))),
    !summary.collect.some(({ condition }) => condition) && h("p.note", "Your images cannot show a weakness to what they lack. " +
      "To look for those, run nnfuzz sweep, and give its folder to this command as --sweep."),
  ];
}

function sliceSection() {
  const slicePanel = ({ name, also, through_class: through, images: count, measure, accuracy, rest }, slice) => h("div.panel.weakness", h("h3", capital(name)),
    h("p.note", `In ${counted(count, "image")}.`, also.length > 0 && ` They are largely also ${also.join(", and ")}.`,
      through !== null && ` It is weak mostly because it has more of the weak class ${className(through)}.`),
    bars([[`${capital(measure)} here`, accuracy], ["On the rest", rest]].map(([part, rate]) => ({ name: part, value: rate.value, text: rateText(rate) }))),
    h("div.examples", examplesOf({ slice })), opener("button", { slice }, "Show these mistakes"));
  return [
    h("p.note", summary.slices.length > 0
      ? "Each was chosen on half of the images, and confirmed on the other half. Its exact limit and its figures come from all the images."
      : "No slice by light, contrast, sharpness, colour, size, crowding or a column of yours is surely weaker than the rest. " +
        "A small or mild one takes many images to show."),
    summary.columns.length > 0 && h("p.note", `Your columns: ${summary.columns.map(({ name, holds }) => `${name} (${holds})`).join(", ")}.`),
    h("div.columns.weaknesses", summary.slices.map(slicePanel)),
  ];
}

function typeSection() {
  if (!summary.error_types) return false;
  const types = words.types.map((type, place) => ({ ...type, place, ...summary.error_types[type.key] }))
    .filter((type) => "count" in type).sort((a, b) => b.map50_gain - a.map50_gain);
  const points = (share) => (100 * share).toFixed(1);
  const row = (type) => [opener("button.link", { type: type.place }, capital(type.name)), meter(type.map50_gain / (types[0].map50_gain || 1)),
    `${points(type.map50_gain)} (${points(type.low)} to ${points(type.high)})`, number(type.count), `${type.meaning}.`];
  return [
    h("p.note", `A gain is the rise in ${words.repaired} if that type alone were fixed, so the gains do not add up. ` +
      `The counts are of all the boxes that ${words.repaired} ranks, faint ones too. The gallery goes by the score threshold, so it has fewer false boxes and more misses.`),
    h("div.panel", table("Types of error", ["", "", "Gain, points (95% interval)", "Count", ""], types.map(row), "types prose")),
  ];
}

function thresholdSection() {
  if (!summary.thresholds) return false;
  const { current, best, curve, f1_gain: gain } = summary.thresholds;
  const line = ([key, name], colour) => ({ name, colour, points: curve.map((point) => ({ x: point.threshold, y: point[key],
    title: key === "f1" && point.threshold === best.threshold && `The best F1, at ${best.threshold}` })) });
  const series = [["precision", "Precision"], ["recall", "Recall"], ["f1", "F1"]].map(line);
  const row = (name, at) => [`${name}: ${at.threshold}`, rateText(at.precision), rateText(at.recall), percent(at.f1)];
  return h("div.columns.weaknesses",
    h("div.panel", lineChart({ label: "Precision, recall and F1 against the score threshold", series, xTitle: "score threshold", xText: (x) => x.toFixed(1),
      yText: shortPercent, xTop: 1, xStep: 0.1, yLeast: 1, yStep: 0.25, width: 520, height: 260 }), legend(series.map(({ colour, name }) => [colour, name]))),
    h("div.panel", table("Thresholds", ["", "Precision", "Recall", "F1"], [row("Now", current), row("Best", best)]),
      h("p.note", "The best has the highest F1 on these images, which counts a miss and a false report alike. ",
        gain.low > 0 ? "It is surely better than the present one." : "It is not surely better than the present one.")));
}

