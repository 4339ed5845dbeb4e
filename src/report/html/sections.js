// The sections below the gallery. One with nothing to show is false.

function comparisonTable(label, entries) {
  const points = (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(2)}`;
  const change = ({ value, low, high }) => `${points(value)} (${points(low)} to ${points(high)})`;
  const headings = [label, "Disagree", "Rate", "95% interval"];
  const changes = entries.some(([, rate]) => rate.accuracy_change);
  if (changes) headings.push("Accuracy change, points");
  return table(label, headings, entries.filter(([, rate]) => rate.images > 0).map(([name, rate]) => [
    name,
    `${number(rate.disagreements)} of ${number(rate.images)}`,
    percent(rate.disagreement, 2),
    interval(rate),
    ...(changes ? [change(rate.accuracy_change)] : []),
  ]));
}

function blamePanel({ blame, blame_note: note, blame_model: named }) {
  // A run of an earlier release has only the noise.
  const measured = blame.some((layer) => layer.harm > 0);
  const weight = (layer) => (measured ? layer.harm : 10 ** ((blame[0].snr_db - layer.snr_db) / 20));
  const decibels = (value) => (value > 100 ? "over 100 dB" : `${value.toFixed(1)} dB`);
  return panel("Layer blame",
    (measured ? "Each layer's share of the harm to the scores, when only that layer is the other model's. " : "") +
      "Signal to noise is measured on this model's own inputs. The worst layer comes first.",
    blame.length > 0 && table("Layer blame", ["Tensor", measured ? "Harm" : "Own noise", "Own", "With all before it", "Nodes"],
      blame.slice(0, 12).map((layer) => [layer.tensor, meter(weight(layer)),
        decibels(layer.snr_db), decibels(layer.cumulative_snr_db), layer.nodes.join(", ")])),
    named !== summary.model && h("p.note", `The nodes have these names in ${named}; quantize that.`),
    note !== "" && h("p.note", note));
}

function againstSection() {
  const flips = (other) => [
    ["Confident flips", other.confident_flips], ["Near-ties", other.near_ties],
    ["Regressions", other.regressions], ["Fixes", other.fixes], ["Both wrong", other.both_wrong],
  ].filter(([, value]) => value !== undefined).map(([name, value]) => ({ name, value, text: number(value) }));
  const detail = (title, entries, key) => entries.length > 0 && h("details", h("summary", title),
    comparisonTable(title, entries.map((entry) => [entry[key], entry])));
  return differential && summary.against.map((other) => [
    h("h3.model", `${baseName(summary.model)} against ${baseName(other.model)}`),
    h("div.columns.uneven",
      panel("Rates", "Measured without any search.",
        comparisonTable("Images", [["Clean", other.clean], ["Random mutants", other.unguided]]),
        detail("By transform", other.unguided.by_transform, "transform"),
        detail("Worst classes", other.unguided.by_class, "name")),
      panel("Flips under search", `Counts, not rates; from ${counted(other.seeds, "seed")}.`,
        bars(flips(other)))),
    blamePanel(other),
  ]);
}

function doubtedFindings() {
  const cards = data.gallery.cards.filter((card) => card.kept === false);
  return cards.length > 0 && [
    h("p.note", `The referee doubts ${counted(summary.referee.doubted, "finding")}. It can be wrong too: ` +
      "a plain network falls for the same faint blotches as the model, so many of these still plainly " +
      "show their label. Judge them yourself; your marks count before the referee's. " +
      "nnfuzz train --harden makes a referee that is harder to fool."),
    h("div.cards", { class: `cards${generated ? " samples" : ""}${settings.shape.width <= 100 ? " coarse" : ""}` },
      cards.slice(0, 6).map((card) => cardView(card, card.found, () => {}))),
    cards.length > 6 && h("p.note", "The Referee filter above shows the rest."),
  ];
}

function refereeSection() {
  const { referee } = summary;
  if (!generated || summary.findings === 0) return doubtedFindings();
  if (!referee) return h("p.note", "This run had no referee, so nothing has checked its labels.");
  return panel(`${baseName(referee.model)} keeps the requested class of ${number(referee.kept)} of ${number(summary.findings)}`,
    "Model-labelled. A referee that took part in the generator's training flatters it; " +
    "nnfuzz assess --judge asks an independent one.",
    bars(data.classes.map(({ name, failed, kept }) =>
      ({ name, value: kept / failed, text: `${number(kept)} of ${number(failed)}` }))));
}

function strengthSection() {
  const verb = differential ? "disagree" : "fail";
  const yLeast = Math.max(0.1, ...data.strength.flatMap(({ bins }) => bins.map((bin) => bin.rate)));
  const chart = ({ transform, full, bins }) => {
    const points = bins.map((bin, i) => ({
      ...bin, x: (i + 0.5) / bins.length, y: bin.rate,
      title: `${number(bin.failures)} of ${number(bin.images)} ${verb} (${interval(bin)})`,
    })).filter((point) => point.images > 0);
    const label = `${transform}, from weak to strong: ${points.map((point) => percent(point.y)).join(", ")}`;
    return panel(transform, h("span", { title: full }, `100% is ${full}`), lineChart({
      label, series: [{ name: transform, colour: 0, points }],
      xTop: 1, yLeast, xText: shortPercent, yText: shortPercent, width: 250, height: 140,
    }));
  };
  return data.strength.length > 0 && [
    h("p.note", `The share of random mutants that ${verb}, against the strength of the one transform ` +
      "applied. Bands are 95% intervals; a larger --sample narrows them."),
    h("div.multiples", data.strength.map(chart)),
  ];
}

function confusionSection() {
  const { whole, pairs } = data.confusion;
  return summary.findings > 0 && [
    h("p.note", `${confusionAxes}, from row to column, in ${confusionUnit}.`,
      !whole && ` Only the classes of the commonest confusions are shown, of ${counted(pairs, "pair")}.`),
    h("div.panel", confusionMatrix(data.confusion, "")),
  ];
}

function partName(part) {
  return `random seed ${part.seed}${part.shards > 1 ? `, shard ${part.shard}/${part.shards}` : ""}`;
}

function progressSection() {
  const curves = (name, colour, valueOf) => data.parts.map((part) => ({
    name: `${name}, ${partName(part)}`, colour,
    points: part.history.map((point) => ({ x: point.inputs, y: valueOf(point) })),
  }));
  const chart = (label, series, yText, yLeast) =>
    lineChart({ label, series, xTitle: "inputs run", xText: compact, yText, yLeast, width: 480, height: 250 });
  const criteria = Object.entries(summary.coverage).filter(([name]) => name !== "nlc");
  const [title, key] = generated ? ["Findings", "findings"] : ["Seeds broken", "broken"];
  return [
    data.part_count > 1 && h("p.note",
      `One line for each of ${data.parts.length} of the ${data.part_count} merged runs, on its own.`),
    h("div.columns.halves",
      panel(title, false, chart(`${title} over the search`, curves(title, 0, (point) => point[key]), compact, 4)),
      criteria.length > 0 && panel("Coverage", false,
        chart("Coverage over the search", criteria.flatMap(([name], i) =>
          curves(name, i, (point) => point.coverage[name])), shortPercent, 0.02),
        legend(criteria.map(([name, level], i) => [i, `${name.toUpperCase()} ${percent(level.final)}`]))),
      summary.coverage.nlc && panel("NLC", false,
        chart("NLC over the search", curves("nlc", 0, (point) => point.coverage.nlc), amount, 1e-9))),
  ];
}

function layerSection() {
  const criteria = Object.keys(summary.coverage);
  const cell = (level) => h("span.level", { title: `From ${percent(level.initial)}` },
    meter(level.final, level.initial), percent(level.final, 0));
  const row = ({ name, neurons, coverage }) =>
    [name, number(neurons), ...criteria.map((criterion) =>
      (criterion === "nlc" ? amount(coverage.nlc.final) : cell(coverage[criterion])))];
  return data.layers.length > 0 && [
    !generated && h("p.note", "The strong part of a bar is what the seeds cover; the rest, what the search added.",
      summary.profile && ` Neuron ranges are from ${summary.profile}.`),
    h("div.panel", table("Coverage by layer", ["Layer", "Neurons", ...criteria.map((name) => name.toUpperCase())],
      data.layers.map(row), "layers")),
  ];
}

function headroomSection() {
  const layers = [...summary.headroom ?? []].sort((a, b) => b.reached - a.reached);
  const figure = (value) => (value === null ? "" : amount(value));
  const image = ({ layer, png }, i) => h("figure", picture(png, `The image that drives ${layer} highest`),
    h("figcaption", h("small", layer), h("b", `${layers[i].reached.toFixed(2)}×`),
      h("small", `seed ${layers[i].seed}: ${layers[i].recipe}`)));
  return layers.length > 0 && [
    h("ul", data.headroom.remarks.map((remark) => h("li", `${capital(remark)}.`))),
    h("div.panel", h(settings.shape.width <= 100 ? "div.highs.coarse" : "div.highs", data.headroom.images.map(image)),
      table("Headroom", ["Layer", "Times its profiled maximum", "Highest neuron", "Profiled", "Largest single value"],
        layers.slice(0, 12).map((high) =>
          [high.layer, high.reached.toFixed(2), figure(high.value), figure(high.profiled), figure(high.peak)]))),
    h("p.note", "These are what the search met, not bounds; --schedule frontier drives layers further. " +
      "nnfuzz export --what headroom writes every layer's image."),
  ];
}

function reproduceSection() {
  const file = (role, { given, hash }, fallback = "") => given !== "" && [role, given, h("code", hash || fallback)];
  const model = (role, record) => record && file(role, record.file);
  const files = [
    model("Model", settings.model),
    ...settings.against.map((other) => model(settings.kind === "check" ? "Baseline" : "Against", other)),
    model("Referee", settings.referee),
    file("Generator", settings.generator),
    file(swept ? "Data" : "Seeds", settings.data, settings.seeds),
    settings.profile !== "" && ["Profile", summary.profile, h("code", settings.profile)],
    ["Digest", "of the results", h("code", summary.digest)],
  ];
  // A search that a clock or Ctrl-C stopped, or that was resumed, went further or less far than its
  // command says.
  const repeats = ({ command, inputs, stop }) =>
    command[1] === "demo" || ["coverage", "done", "settled"].includes(stop) || (stop === "runs" && command.some((word) =>
      Number(word.replace("--runs=", "")) === inputs));
  const part = (one) => [
    h("pre", { tabindex: 0 }, one.command.map(shellWord).join(" ")),
    h("p.note", `nnfuzz ${one.version} · ${one.runtime} · ${one.cpu} · ${counted(one.threads, "thread")} · ` +
      `${partName(one)}.`,
      !repeats(one) && ` To repeat this search exactly, give it --runs ${one.inputs} and no --time` +
        `${one.seeds_left_out > 0 ? `, with --max-seeds ${summary.seeds.given + summary.skipped_images}` : ""}.`),
  ];
  return h("div.panel", data.parts.map(part),
    data.part_count > data.parts.length && h("p.note", `And ${data.part_count - data.parts.length} more.`),
    table("Inputs and their hashes", ["", "File", "Hash (XXH3)"], files.filter(Boolean), "files"),
    summary.runtimes.length > 0 && table("Runtimes", ["Model", "Runtime", "Version", "Precision"],
      summary.runtimes.map(({ model, name, version, precision }) => [baseName(model), name, version, precision])),
    h("details", h("summary", "All settings"), h("pre", { tabindex: 0 }, JSON.stringify(settings, null, 2))));
}
