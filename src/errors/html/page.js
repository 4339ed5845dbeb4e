// The page as a whole.

showPage(overview(), [
  ["collect", "Collect", "What to collect", collectSection()],
  ["slices", "Slices", "Weak slices", sliceSection()],
  ["types", "Types", "Types of error", typeSection()],
  ["threshold", "Threshold", "The score threshold", thresholdSection()],
  ["classes", "Classes", "Classes", classSection()],
  ["mistakes", "Mistakes", "Mistakes", gallery.content],
  ["suspects", "Labels", "Suspect labels", suspectSection()],
]);
