// The confusion matrix, and the table of classes.

const MOST_IN_MATRIX = 20;
const byNumber = (a, b) => (a < 0) - (b < 0) || a - b;
const cellCounts = new Map(data.cells.map(([label, predicted, count]) => [`${label} ${predicted}`, count]));
const allClasses = [...new Set(data.cells.flatMap(([label, predicted]) => [label, predicted]))];
const cellsWithImages = new Set(images.flatMap((image) => image.mistakes.map(({ label, predicted }) => `${label} ${predicted}`)));

// All the classes if they are few; or else those of the fullest wrong cells that have a `wanted` one.
function matrixClasses(wanted) {
  if (!wanted && allClasses.length <= MOST_IN_MATRIX + 1) return allClasses.sort(byNumber);
  const chosen = new Set();
  const wrong = data.cells.filter(([label, predicted]) => label !== predicted);
  for (const cell of [...wrong, ...data.cells]) {
    const pair = cell.slice(0, 2);
    const grown = new Set([...chosen, ...pair]);
    if (chosen.size > MOST_IN_MATRIX) break;
    if (grown.size <= MOST_IN_MATRIX + 1 && (!wanted || pair.some((label) => wanted.has(label)))) pair.forEach((label) => chosen.add(label));
  }
  return [...chosen].sort(byNumber);
}

function matrixOf(labels) {
  const key = (row, column) => `${labels[row]} ${labels[column]}`;
  const names = labels.map(className);
  const counts = labels.map((_, row) => labels.map((_, column) => cellCounts.get(key(row, column)) ?? 0));
  const content = (text, row, column) => (cellsWithImages.has(key(row, column))
    ? opener("button", { label: labels[row], predicted: labels[column] }, text, { "aria-label": `${names[row]} as ${names[column]}: ${text}` })
    : text);
  return confusionMatrix({ rows: names, columns: names, counts }, "", { content, heated: (row, column) => row !== column });
}

function classTable(classes) {
  const row = ({ class: label, count, accuracy, false_reports: reports, surely_weak: weak }) => [
    [accuracy.value < 1 ? opener("button.link", { label }, className(label)) : className(label), weak && [" ", h("span.tag", "surely weak")]],
    number(count), rateText(accuracy), reports > 0 ? opener("button.link", { predicted: label }, number(reports)) : "0",
  ];
  return table("Classes", ["", capital(`${words.object}s`), `${capital(words.credit)} (95% interval)`, "Wrongly predicted"], classes.map(row));
}

function classSection() {
  const PAGE = 12;
  const [matrix, list, status] = [h("div"), h("div"), h("p.note", { role: "status" })];
  const search = h("input", { type: "search", name: "class-name", oninput: () => show(PAGE) });
  const more = h("button.all", { onclick: () => show(Infinity) }, "Show all");
  function show(most) {
    const text = search.value.trim().toLowerCase();
    const named = (test) => allClasses.filter((label) => test(className(label).toLowerCase()));
    const exact = named((name) => name === text);
    const wanted = text === "" ? null : new Set(exact.length > 0 ? exact : named((name) => name.includes(text)));
    const labels = matrixClasses(wanted);
    const classes = summary.by_class.filter((one) => !wanted || wanted.has(one.class));
    matrix.replaceChildren(matrixOf(labels));
    list.replaceChildren(classTable(classes.slice(0, most)));
    more.hidden = classes.length <= most;
    const real = (some) => some.filter((label) => label >= 0).length;
    status.textContent = labels.length === allClasses.length ? ""
      : `It shows ${real(labels)} of ${number(real(allClasses))} classes: those of the commonest mistakes. Find a class to see its own.`;
  }
  show(PAGE);
  return allClasses.length > 0 && [
    h("div.controls", h("label", "Find a class", search)),
    h("div.columns", panel("Confusion matrix", `Rows are labels and columns are predictions, counted in ${words.cell}s. A cell in bold opens its images.`, matrix, status)),
    panel("Weakest classes", "The classes that are most surely weaker than the average come first.", list, more),
  ];
}

