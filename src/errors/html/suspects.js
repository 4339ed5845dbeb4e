// The suspect labels, the reader's marks on them, and the corrections that follow.

const marks = new Marks(`errors-${data.digest}`);
const confirmed = () => data.suspects.filter(({ id }) => marks.all.get(id) === "valid");

function saveCorrections() {
  download("corrections.csv", "text/csv", [words.corrections, ...confirmed().map((one) => one.correction), ""].join("\n"));
}

// A region is drawn from the mistake that it is.
function suspectPhoto(suspect) {
  const image = images[suspect.image];
  const { label, predicted } = suspect;
  return photo(image, suspect.box ? [suspect] : image.mistakes.filter(fitsFilter({ label, predicted })), true);
}

function suspectCard(suspect, onMark) {
  const { id, label, predicted, belief, confident } = suspect;
  const said = label === NOTHING ? "Not labelled" : ["Labelled ", h("b", className(label))];
  return marks.card({ id, label: `${className(label)} or ${className(predicted)}`, names: ["Confirm", "Reject"], onMark,
    tags: confident && h("span.tag", "confident") },
    suspectPhoto(suspect),
    h("p", said, " ", h("small", belief < 0.001 ? "under 0.1%" : percent(belief, 1))),
    h("p", "Suggested: ", h("b.wrong", predicted === NOTHING ? "remove it" : className(predicted))),
    h("p.note", images[suspect.image].name));
}

function suspectSection() {
  const count = h("span.note.marked", { role: "status" });
  const onMark = () => (count.textContent = `${number(confirmed().length)} confirmed`);
  const grid = h("div.cards.squares");
  const list = pagedList(grid, 12, (suspect) => suspectCard(suspect, onMark), "label");
  list.show(data.suspects);
  onMark();
  return data.suspects.length > 0 && [
    h("p.note", "The model contradicts these labels. The percentage is its probability for the given label, lowest first. " +
      "The suggestions are model-labelled, and further down more of them are the model's own mistakes. ",
      data.suspects.length < summary.suspect_labels && `suspect_labels.csv has all ${number(summary.suspect_labels)}.`),
    grid,
    h("div.controls", list.controls, count,
      h("button.save.corrections", { onclick: saveCorrections }, "Save corrections"), h("button.marks", { onclick: () => marks.save() }, "Save marks")),
    h("p.note", "On a label, ", h("kbd", "V"), " confirms the suggestion, ", h("kbd", "X"), " rejects it, and ", h("kbd", "←"), h("kbd", "→"),
      " move. The corrections are the confirmed ones. Save the marks as marks.json beside this page, and the next analysis keeps them."),
  ];
}

