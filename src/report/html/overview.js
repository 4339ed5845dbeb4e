// The first screen: is this model all right, and what breaks it?

const { summary, settings } = data;
const generated = summary.source === "generator";
const swept = summary.source === "conditions";
const differential = "against" in summary;

function headline() {
  const { broken, used } = summary.seeds;
  if (summary.findings === 0) {
    const failure = differential ? "disagreement" : "failure";
    return `No ${failure} was found in ${counted(summary.inputs, "input")}`;
  }
  if (generated) {
    const images = counted(summary.inputs, "generated image");
    return `${number(summary.findings)} of ${images} get another label than the one requested`;
  }
  if (summary.objects?.broken > 0) {
    const objects = `${number(summary.objects.broken)} of ${counted(summary.objects.counted, data.words.object)}`;
    return differential ? `The models can be made to disagree on ${objects}` : `The model can be made to fail on ${objects}`;
  }
  const seeds = `${number(broken)} of ${counted(used, "seed")}`;
  return differential
    ? `The models can be made to disagree on ${seeds}`
    : `${seeds} can be changed so that the model fails`;
}

function explanation() {
  if (summary.findings === 0) {
    return "That is evidence, not proof: a longer search, more seeds or wider ranges may find one.";
  }
  if (generated) {
    return "The requested class is not ground truth: an error counts only if the image shows " +
      "that class. Look at the samples.";
  }
  if (differential) {
    return "Any two models differ somewhere near a boundary, so judge by the rates on clean " +
      "images and random mutants, and by the confident flips.";
  }
  return `${data.words.counts} The search looks for the worst case; ` +
    "the rate on random mutants is nearer to everyday use.";
}

function verdict() {
  const failed = summary.gates.some((gate) => !gate.passed);
  if (failed) return h("span.badge.bad", "Failed a gate");
  if (summary.gates.length > 0) return h("span.badge.good", "Passed its gates");
  if (summary.findings === 0 && summary.seeds.tried < summary.seeds.used) return h("span.badge.warn", "Too little tried");
  if (summary.findings === 0) return h("span.badge.good", "No findings");
  return h("span.badge.warn", { title: "No --max-... gate was set" }, "Findings to review");
}

function cautions() {
  const aside = summary.seeds.given - summary.seeds.used;
  const cut = ["interrupted", "unfinished"].includes(summary.stopped);
  const untried = summary.seeds.used - summary.seeds.tried;
  const nonFinite = summary.kinds.non_finite;
  return [
    ...summary.gates.map((gate) => `${gate.passed ? "Passed" : "Failed"} ${gate.text}.`),
    nonFinite > 0 && `Scores are NaN or infinite on ${counted(nonFinite, "finding")}.`,
    summary.overflow && `In this model, ${summary.overflow}.`,
    ...(summary.against ?? []).map((other) => other.overflow && `In ${baseName(other.model)}, ${other.overflow}.`),
    ...summary.cautions.map((caution) => `${caution}.`),
    cut && `The search is ${summary.stopped}; nnfuzz resume continues it.`,
    summary.missing_shards.length > 0 && `Shards missing: ${summary.missing_shards.join(", ")}.`,
    untried > 0 && `Untried: ${counted(untried, "seed")} had no fair try, and may yet break.`,
    summary.rejected > summary.inputs / 10 && `The constraint refused ${counted(summary.rejected, "mutant")}.`,
    aside > 0 && `Set aside: ${counted(aside, "seed")} ${data.words.set_aside}.`,
    summary.skipped_images > 0 && `Skipped: ${counted(summary.skipped_images, "unreadable image")}.`,
    summary.left_out > 0 && `Left out: ${counted(summary.left_out, "image")}, to fit the time.`,
    !settings.labelled && "The seeds have no labels, so the model's own answers stand in for them.",
  ].filter(Boolean);
}

function rateTile(name, rate, key) {
  return rate?.images > 0 && tile(name, percent(rate[key]), rateNote(rate));
}

function tiles() {
  const { referee, against = [] } = summary;
  const worst = [...against].sort((a, b) => b.unguided.disagreement - a.unguided.disagreement)[0];
  const which = against.length > 1 ? `, ${baseName(worst.model)}` : "";
  const [criterion, level] = Object.entries(summary.coverage)
    .sort(([a], [b]) => summary.guide.includes(b) - summary.guide.includes(a))[0] ?? [];
  const levelText = criterion === "nlc" ? amount : percent;
  return h("dl.tiles",
    !generated && tile("Seeds broken", percent(summary.broken_rate.value), rateNote(summary.broken_rate, "seed")),
    rateTile("Errors", summary.errors, "value"),
    rateTile("Random mutants that fail", summary.unguided, "failure_rate"),
    rateTile(`Disagree when clean${which}`, worst?.clean, "disagreement"),
    rateTile(`Disagree on random mutants${which}`, worst?.unguided, "disagreement"),
    worst && tile(`Confident flips${which}`, number(worst.confident_flips),
      `and ${counted(worst.near_ties, "near-tie")}`),
    !worst && tile("Findings", number(summary.findings),
      `distinct images, in ${counted(summary.buckets, "bucket")}`),
    referee && summary.findings > 0 && tile("Referee keeps the label", percent(referee.agreement),
      `${rateNote({ ...referee, images: summary.findings }, "finding")}; model-labelled, by ${baseName(referee.model)}`),
    !worst && level && tile(`${criterion.toUpperCase()} coverage`, levelText(level.final),
      generated ? "of the findings" : `from ${levelText(level.initial)} on the seeds`));
}

const LEADERS = 5;

function transformPanel() {
  if (summary.mildest) {
    return panel("What breaks it", "Seeds by their mildest finding, and its median severity",
      bars(summary.mildest.slice(0, LEADERS).map(({ name, seeds, median_severity: severity }) =>
        ({ name: words(name), value: seeds, text: `${number(seeds)} at ${+severity.toFixed(2)}` }))));
  }
  const { cards } = data.gallery;
  const minimized = cards.filter((card) => card.minimized).map((card) => card.minimized);
  const forms = minimized.length > 0 ? minimized : cards.map((card) => card.found);
  const uses = tally(forms.flatMap((form) => form.transforms)).slice(0, LEADERS);
  const note = minimized.length > 0
    ? "Minimised findings that need it"
    : "Sampled findings that use it";
  return uses.length > 0 && panel("What breaks it", note,
    bars(uses.map(([name, value]) => ({ name, value, text: `${value} of ${forms.length}` })), forms.length));
}

function classPanel() {
  const row = ({ name, seeds, failed }) => generated
    ? { name, value: failed, text: number(failed) }
    : { name, value: failed / seeds, text: `${number(failed)} of ${number(seeds)}` };
  return panel("Weakest classes", generated ? "Findings, by the class requested"
    : summary.objects ? `${capital(data.words.object)}s broken` : "Seeds broken",
    bars(data.classes.slice(0, LEADERS).map(row)));
}

function sizePanel() {
  const sizes = summary.objects?.by_size ?? [];
  return sizes.length > 0 && panel("By size", "Under 32 pixels square in the photo, under 96, and larger",
    bars(sizes.map(({ size, counted: all, broken }) => ({ name: size, value: broken / all, text: `${number(broken)} of ${number(all)}` })), 1));
}

const confusionAxes = differential ? "This model → the other" : "Expected → predicted";
const confusionUnit = generated ? "findings" : "seeds";

function confusionPanel() {
  const { rows, columns, counts } = data.confusion;
  const pairs = counts.flatMap((line, row) => line.map((value, column) =>
    ({ name: `${rows[row]} → ${columns[column]}`, value, text: number(value) })));
  return panel("Commonest confusions", `${confusionAxes}, in ${confusionUnit}`,
    bars(pairs.filter((pair) => pair.value > 0).sort((a, b) => b.value - a.value).slice(0, LEADERS)));
}

function overview() {
  const others = (summary.against ?? []).map((other) => baseName(other.model));
  const facts = [
    others.length > 0 && `against ${others.join(", ")}`,
    `${counted(summary.inputs, "input")} in ${summary.seconds.toFixed(1)} s`,
    `guide: ${summary.guide.join(", ")}`,
    data.part_count > 1 && `${data.part_count} runs merged`,
  ];
  const notes = cautions();
  return [
    h("p.subject", verdict(), h("b", baseName(summary.model)),
      h("span.note", facts.filter(Boolean).join(" · "))),
    h("h1", headline()),
    h("p.lead", explanation()),
    notes.length > 0 && h("ul.cautions", notes.map((note) => h("li", note))),
    tiles(),
    summary.findings > 0 && h("div.columns", transformPanel(), classPanel(), sizePanel(), confusionPanel()),
  ];
}

