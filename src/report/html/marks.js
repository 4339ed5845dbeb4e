// The reader's marks, and cards that take them.

// By id: those of the folder's marks.json, or those last made in this browser on top of them.
class Marks {
  // A browser may refuse storage to a local file; marks then last until the page is closed.
  constructor(digest) {
    this.key = `nnfuzz-marks-${digest}`;
    this.all = new Map(Object.entries(data.marks));
    try {
      const kept = JSON.parse(localStorage.getItem(this.key));
      if (JSON.stringify(kept.base) === JSON.stringify(data.marks)) this.all = new Map(kept.all);
    } catch {}
  }

  toggle(id, mark) {
    if (this.all.get(id) === mark) this.all.delete(id);
    else this.all.set(id, mark);
    try {
      localStorage.setItem(this.key, JSON.stringify({ base: data.marks, all: [...this.all] }));
    } catch {}
  }

  save() {
    const text = JSON.stringify({ format_version: 1, marks: Object.fromEntries(this.all) }, null, 2);
    download("marks.json", "application/json", `${text}\n`);
  }

  // `names` are those of the buttons for "valid" and "invalid".
  card({ id, label, names, tags, onMark }, ...content) {
    const show = () => {
      view.dataset.mark = this.all.get(id) ?? "";
      for (const button of buttons) button.ariaPressed = button.value === view.dataset.mark;
    };
    const toggle = (mark) => {
      this.toggle(id, mark);
      // Another card may have the same id.
      for (const other of document.querySelectorAll(".card")) other.dispatchEvent(new Event("marked"));
      onMark();
    };
    const onKey = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const mark = { v: "valid", x: "invalid" }[event.key];
      if (mark) toggle(mark);
      if (mark) view.nextElementSibling?.focus();
      else moveAmongCards(event);
    };
    const buttons = ["valid", "invalid"].map((mark, i) =>
      h(`button.${mark}`, { value: mark, onclick: () => toggle(mark) }, names[i]));
    const view = h("article.card", { tabindex: 0, "data-id": id, onkeydown: onKey, onmarked: show, "aria-label": label },
      content, h("footer", buttons, tags));
    show();
    return view;
  }
}

function moveAmongCards({ key, currentTarget: card }) {
  if (key === "ArrowRight") card.nextElementSibling?.focus();
  if (key === "ArrowLeft") card.previousElementSibling?.focus();
}

