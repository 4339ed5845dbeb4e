// The page as a whole. A section with nothing to show is false.

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

const searchSections = () => [
  ["findings", "Findings", generated ? "Samples" : "Findings", gallery()],
  ["against", "Comparison", "Model against model", againstSection()],
  ["referee", "Referee", generated ? "The referee's agreement" : "What the referee doubts", refereeSection()],
  ["strength", "Strength", "Failure rate by strength", strengthSection()],
  ["confusion", "Confusion", "Confusion matrix", confusionSection()],
  ["progress", "Progress", "Over the search", progressSection()],
  ["headroom", "Headroom", "Headroom", headroomSection()],
  ["layers", "Layers", "Coverage by layer", layerSection()],
];

const sweepSections = () => [
  ["change", "Change", "Change by condition", changeSection()],
  ["severity", "Severity", `${capital(measure)} against severity`, severitySection()],
  ["map", "Classes", "Classes by condition", mapSection()],
  ["size", "Sizes", "By size", sizeSection()],
  ["findings", checked ? "Regressions" : "Failures", checked ? "Regressions" : "Failures", gallery()],
];

const sections = [
  ...(swept ? sweepSections() : searchSections()),
  ["reproduce", "Reproduce", "Reproduce this run", reproduceSection()],
].filter(([, , , content]) => content);

document.body.append(
  h("header", h("b", "nnfuzz"),
    h("nav", { "aria-label": "Sections" }, sections.map(([id, link]) => h("a", { href: `#${id}` }, link))),
    h("button.theme", { onclick: switchTheme, "aria-label": "Switch between light and dark" }, "◐")),
  h("main", h("section", { id: "overview" }, swept ? sweepOverview() : overview()),
    sections.map(([id, , title, content]) => h("section", { id }, h("h2", title), content))));
