// The page of images to label. It saves the list as a CSV, with the labels that were typed.

const fields = [...document.querySelectorAll("input[data-line]")];
const save = document.querySelector("button");
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

fields.forEach((field, place) => field.addEventListener("keydown", (event) => {
  if (event.key === "Enter") (fields[place + 1] ?? save).focus();
}));

save?.addEventListener("click", () => {
  const lines = fields.map((field) => field.dataset.line + (field.value.trim() && quoted(field.value.trim())));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([["row,image,label", ...lines, ""].join("\n")], { type: "text/csv" }));
  link.download = save.dataset.name;
  link.click();
});
