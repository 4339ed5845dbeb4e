// A run's page as a whole.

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

showPage(swept ? sweepOverview() : overview(), [
  ...(swept ? sweepSections() : searchSections()),
  ["reproduce", "Reproduce", "Reproduce this run", reproduceSection()],
]);
