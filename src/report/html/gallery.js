// The findings, their filters, and the reader's marks.

const KINDS = { non_finite: "NaN or infinite", near_tie: "near-tie" };
const kindName = (kind) => KINDS[kind] ?? kind.replaceAll("_", " ");

const marks = new Marks(summary.digest);

// Grey is no change. Scaled so that the largest change is black or white.
function differenceFigure(seed, finding) {
  const canvas = h("canvas", { role: "img", "aria-label": "The finding less the seed" });
  const range = h("small");
  const loaded = (image) => new Promise((done) => image.addEventListener("load", done));
  Promise.all([seed, finding].map(loaded)).then(() => {
    [canvas.width, canvas.height] = [seed.naturalWidth, seed.naturalHeight];
    const context = canvas.getContext("2d", { willReadFrequently: true });
    const [before, after] = [seed, finding].map((image) => {
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, canvas.width, canvas.height);
    });
    const change = Int16Array.from(after.data, (value, i) => value - before.data[i]);
    const largest = change.reduce((top, value) => Math.max(top, Math.abs(value)), 0);
    change.forEach((value, i) => {
      if (i % 4 < 3) after.data[i] = 128 + (127 * value) / (largest || 1);
    });
    context.putImageData(after, 0, 0);
    range.textContent = `up to ±${largest}`;
  });
  return h("figure", canvas, h("figcaption", h("small", "difference"), range));
}

function answers(opinions, expected) {
  const models = [settings.model, ...settings.against].map(({ file }) => file.given);
  return opinions.map(({ label, confidence }, i) =>
    h("span.answer", { title: `${baseName(models[i])}: ${label}` },
      i > 0 && h("small", settings.kind === "check" ? "baseline" : "vs"),
      h(label === expected ? "b" : "b.wrong", label),
      label !== "NaN" && confidence !== null && h("small", percent(confidence, 0))));
}

function figures(card, form) {
  const finding = picture(form.png, `Finding, taken for ${form.opinions[0].label}`);
  const found = answers(form.opinions, card.right ?? card.expected);
  if (!card.seed) {
    const asked = h("span.answer", h("small", "asked for"), h("b", card.expected));
    return h("figure", finding, h("figcaption", asked, found));
  }
  if (swept && form.transforms.length === 0) {
    return [h("figure", finding, h("figcaption", h("small", "clean"), found)), h("figure")];
  }
  const seed = picture(card.seed.png, `Seed, of class ${card.expected}`);
  return [
    h("figure", seed, h("figcaption", h("small", swept ? "clean" : `seed ${card.seed.row}`),
      answers(card.seed.opinions, card.right ?? card.expected))),
    h("figure", finding, h("figcaption",
      h("small", swept ? form.recipe : form === card.found ? "finding" : "minimised"),
      form.in_units !== "" && h("small.units", form.in_units), found)),
    !swept && !data.overlay && differenceFigure(seed, finding),
  ];
}

function recipeLines({ found, minimized }) {
  if (!minimized) return h("p.recipe", h("small", "As found: "), found.recipe);
  return [
    h("p.recipe", h("small", "Minimised: "), h("b", minimized.recipe)),
    minimized.recipe !== found.recipe && h("p.note", `As found: ${found.recipe}`),
  ];
}

function cardView(card, form, onMark) {
  const tags = [
    (card.kind !== "misclassified" || "missed" in summary.kinds) && h("span.tag", kindName(card.kind)),
    card.kept === false && h("span.tag", "referee doubts"),
  ];
  const label = `${card.expected} as ${form.opinions.map((one) => one.label).join(" or ")}`;
  return marks.card({ id: card.id, label, names: ["Valid", "Not valid"], tags, onMark },
    h("div.figures", figures(card, form)),
    card.seed && !swept && recipeLines(card),
    card.seed?.name && h("p.note", card.seed.name));
}

// A menu of the values that `valuesOf` gives for the cards, or of the fixed ones.
function cardFilter(name, valuesOf, onchange, fixed) {
  const values = fixed ?? [...new Set(data.gallery.cards.flatMap(valuesOf))]
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const menu = h("select", { name: name.toLowerCase(), onchange },
    h("option", "All"), values.map((value) => h("option", value)));
  return {
    view: values.length > 0 && h("label", name, menu),
    passes: (card) => menu.selectedIndex < 1 || valuesOf(card).includes(values[menu.selectedIndex - 1]),
  };
}

function galleryNote() {
  const { cards, shrunk } = data.gallery;
  const minimized = cards.filter((card) => card.minimized).length;
  const [total, unit] = generated ? [summary.findings, "finding"] : [summary.buckets, "bucket"];
  const part = cards.length < total
    ? `${number(cards.length)} of the ${counted(total, unit)}` : `the ${counted(total, unit)}`;
  return [
    swept ? `The mildest of ${counted(summary.findings, checked ? "regression" : "failure")}, by condition.`
      : generated ? `These are ${part}.` : `The best finding from each of ${part}, simplest first.`,
    shrunk && "The images are scaled down.",
    !generated && !swept && minimized < cards.length &&
      `${minimized} are minimised; nnfuzz export --minimize does them all.`,
    data.words.legend,
  ].filter(Boolean).join(" ");
}

// The gravest kinds first, and within a kind the findings that take the fewest steps.
function byInterest(a, b) {
  const grave = (card) => ["non_finite", "confident_flip"].includes(card.kind);
  const steps = (card) => card.minimized?.transforms.length ?? 99;
  return grave(b) - grave(a) || steps(a) - steps(b);
}

function gallery() {
  const cards = swept ? data.gallery.cards : [...data.gallery.cards].sort(byInterest);
  const page = generated ? 36 : 12;
  if (cards.length === 0) return false;
  const markOf = (card) => ({ valid: "valid", invalid: "not valid" })[marks.all.get(card.id)];
  const filters = [
    cardFilter("Class", (card) => [card.expected], refresh),
    cardFilter(swept ? "Condition" : "Transform", (card) => (card.minimized ?? card.found).transforms, refresh),
    cardFilter("Kind", (card) => [kindName(card.kind)], refresh),
    cardFilter("Referee", (card) => ("kept" in card ? [card.kept ? "keeps" : "doubts"] : []), refresh),
    cardFilter("Mark", (card) => [markOf(card) ?? "none"], refresh, ["none", "valid", "not valid"]),
  ];
  const minimal = h("input", { type: "checkbox", name: "minimized", checked: true, onchange: refresh });
  const grid = h(generated ? "div.cards.samples" : data.overlay ? "div.cards.scenes" : "div.cards");
  grid.classList.toggle("coarse", settings.shape.width <= 100);
  const more = h("button.more", { onclick: () => extend()[0].focus() }, "Show more");
  const status = h("span.note", { role: "status" });
  let matching = [];

  function count() {
    status.textContent = `${grid.children.length} of ${matching.length} shown · ${marks.all.size} marked`;
  }
  function extend() {
    const views = matching.slice(grid.children.length).slice(0, page).map((card) =>
      cardView(card, (minimal.checked && card.minimized) || card.found, count));
    grid.append(...views);
    more.hidden = grid.children.length === matching.length;
    count();
    return views;
  }
  function refresh() {
    matching = cards.filter((card) => filters.every((filter) => filter.passes(card)));
    grid.replaceChildren();
    extend();
  }
  refresh();

  return [
    h("p.note", galleryNote()),
    h("div.controls", filters.map((filter) => filter.view),
      cards.some((card) => card.minimized) && h("label", minimal, "Minimised images")),
    grid,
    h("div.controls", more, status, h("button.save", { onclick: () => marks.save() }, "Save marks")),
    h("p.note", "On a finding, ", h("kbd", "V"), " marks it valid, ", h("kbd", "X"), " not valid, and ",
      h("kbd", "←"), h("kbd", "→"), " move. Save the marks as marks.json in the run's folder: " +
      "export and retrain then leave out those that are not valid."),
  ];
}

