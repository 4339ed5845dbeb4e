// The gallery of mistakes, and its filters.

// A filter may name a label, a predicted class, a type and a slice, each by its number.
const fitsFilter = ({ slice, ...same }) => (mistake) =>
  (slice === undefined || mistake.slices.includes(slice)) && Object.entries(same).every(([key, value]) => mistake[key] === value);

// Each image that has such mistakes, with those. The ones that have a picture come first.
function imagesWith(filter) {
  const fits = fitsFilter(filter);
  return images.map((image) => ({ image, mistakes: image.mistakes.filter(fits) })).filter(({ mistakes }) => mistakes.length > 0);
}

function mistakeWords({ label, predicted, type, score, region }) {
  const { key, name: kind } = words.types[type];
  const unfound = key === "missed" ? kind : `not found: ${kind}`;
  if (predicted === NOTHING) return [h("b", className(label)), " ", h("small", score > 0 ? `${unfound}, with a score of ${score}%` : unfound)];
  if (label === NOTHING) return [h("b.wrong", className(predicted)), " ", h("small", `${score}%: ${kind}`)];
  return [h("b", className(label)), " as ", h("b.wrong", className(predicted)), " ",
    predicted >= 0 && h("small", region ? `${score}% of the image` : `${score}%`)];
}

function mistakeCard({ image, mistakes }) {
  const MOST_LISTED = 5;
  const view = photo(image, mistakes);
  const pick = (place, on) => view.querySelectorAll("g")[place]?.classList.toggle("picked", on);
  const line = (mistake, place) =>
    h("li", { onmouseenter: () => pick(place, true), onmouseleave: () => pick(place, false) }, mistakeWords(mistake));
  const lines = mistakes.map(line);
  const enlarge = () => {
    card.classList.toggle("large");
    card.scrollIntoView({ block: "nearest" });
  };
  const onKey = (event) => (event.key === "Enter" && event.target === card ? enlarge() : moveAmongCards(event));
  const card = h("article.card", { tabindex: 0, onkeydown: onKey, "aria-label": image.name },
    view, h("ul", lines.slice(0, MOST_LISTED)),
    lines.length > MOST_LISTED && h("details", h("summary", `${lines.length - MOST_LISTED} more`), h("ul", lines.slice(MOST_LISTED))),
    h("p.note", image.name));
  view.addEventListener("click", enlarge);
  return card;
}

// `entries` are [value, text].
function filterMenu(name, title, entries, onchange) {
  const menu = h("select", { name, onchange }, h("option", { value: "" }, "All"),
    entries.map(([value, text]) => h("option", { value }, text)));
  return { name, menu, view: entries.length > (name === "slice" ? 0 : 1) && h("label", title, menu) };
}

function mistakeGallery() {
  const all = images.flatMap((image) => image.mistakes);
  const valuesOf = (key, nameOf) => [...new Set(all.map((mistake) => mistake[key]))].map((value) => [value, nameOf(value)])
    .sort((a, b) => a[1].localeCompare(b[1], "en", { numeric: true }));
  const menus = [
    filterMenu("label", "Label", valuesOf("label", className), refresh),
    filterMenu("predicted", "Predicted", valuesOf("predicted", className), refresh),
    filterMenu("type", "Type", valuesOf("type", (type) => words.types[type].name), refresh),
    filterMenu("slice", "Slice", summary.slices.map((slice, i) => [i, slice.name]), refresh),
  ];
  const search = h("input", { type: "search", name: "file", oninput: refresh });
  const grid = h(data.located ? "div.cards.places" : "div.cards.squares");
  const list = pagedList(grid, data.located ? 12 : 24, mistakeCard, "image");

  function refresh() {
    const chosen = menus.filter(({ menu }) => menu.selectedIndex !== 0).map(({ name, menu }) => [name, menu.value === "" ? NaN : +menu.value]);
    const text = search.value.trim().toLowerCase();
    list.show(imagesWith(Object.fromEntries(chosen)).filter(({ image }) => image.name.toLowerCase().includes(text)));
  }
  function set(filter) {
    for (const { name, menu } of menus) menu.value = filter[name] ?? "";
    search.value = "";
    refresh();
  }
  function open(filter) {
    set(filter);
    document.getElementById("mistakes").scrollIntoView();
    grid.firstElementChild?.focus({ preventScroll: true });
  }
  refresh();
  const pictured = images.filter((image) => image.picture).length;
  const content = all.length > 0 && [
    h("p.note", data.located && "Amber is what the labels have and the model lacks. Red is what the model has wrong. ",
      pictured < images.length && `There is room for the pictures of ${number(pictured)} of these images. `,
      all.length < summary.mistakes && `The page lists ${number(all.length)} of the mistakes. `,
      "mistakes.csv has them all. ", h("kbd", "←"), h("kbd", "→"), " move, and ", h("kbd", "Enter"), " enlarges."),
    h("div.controls", menus.map(({ view }) => view), h("label", "File", search), h("button.clear", { onclick: () => set({}) }, "Clear")),
    grid,
    h("div.controls", list.controls),
  ];
  return { content, open };
}

const gallery = mistakeGallery();
const opener = (kind, filter, text, attributes = {}) => h(kind, { onclick: () => gallery.open(filter), ...attributes }, text);

