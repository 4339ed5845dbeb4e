// The images, their mistakes, and how both are drawn.

const { summary, words } = data;
const NOTHING = -2;
const className = (label) => data.names[label] ?? String(label);
const rateText = (rate) => `${percent(rate.value)} (${interval(rate)})`;
const sentence = (text) => `${capital(text)}.`;

const images = data.images.map((image, place) => ({
  ...image,
  picture: data.pictures[place],
  mistakes: image.mistakes.map(([label, predicted, type, score, slices, box, region, strokes]) =>
    ({ label, predicted, type, score, slices, box, region, strokes })),
}));

// A square around the box, with room to see what is near it.
function closeUp([left, top, right, bottom], [x1, y1, x2, y2]) {
  const most = Math.min(right - left, bottom - top);
  const side = Math.max(1.15 * Math.max(x2 - x1, y2 - y1), Math.min(2.5 * Math.max(x2 - x1, y2 - y1), most), most / 4);
  const start = (centre, low, high) =>
    (side > high - low ? (low + high - side) / 2 : Math.min(Math.max(centre - side / 2, low), high - side));
  return [start((x1 + x2) / 2, left, right), start((y1 + y2) / 2, top, bottom), side, side];
}

// Amber is what the labels have and the model lacks. Red is what the model has wrong.
function outline({ label, predicted, box, region, strokes }, letters) {
  const colour = predicted === NOTHING || (region && predicted === 0) ? "unfound" : "false";
  const [x1, y1, x2, y2] = box ?? [];
  return svg("g", { class: colour },
    Boolean(region) && svg("path", { d: region, transform: `scale(${data.cell}) translate(0 0.5)` }),
    Boolean(strokes) && svg("path", { class: "strokes", d: strokes }),
    box && svg("rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1 }),
    box && letters > 0 && svg("text", { x: x1 + letters / 4, y: y1 > 2 * letters ? y1 - letters / 3 : y1 + letters, "font-size": letters },
      className(predicted === NOTHING ? label : predicted).slice(0, 24)));
}

// With `close`, it shows the surroundings of the first thing's box.
function photo(image, things, close = false) {
  const MOST_NAMED = 6;
  if (!image.picture) return h("div.photo.missing", "No room for its picture");
  const [left, top, right, bottom] = image.frame;
  const whole = [left, top, right - left, bottom - top];
  const view = close && things[0]?.box ? closeUp(image.frame, things[0].box) : whole;
  const letters = !close && things.length <= MOST_NAMED ? whole[2] / 26 : 0;
  return svg("svg", { class: data.coarse ? "photo coarse" : "photo", viewBox: view.join(" "), role: "img", "aria-label": image.name },
    svg("image", { href: pictureAddress(image.picture), x: left, y: top, width: whole[2], height: whole[3], preserveAspectRatio: "none" }),
    things.map((thing) => outline(thing, letters)));
}

// A list that grows by a page at a time. `show(items)` starts it again.
function pagedList(holder, page, viewOf, noun) {
  const more = h("button.more", { onclick: () => extend()[0].focus() }, "Show more");
  const status = h("span.note", { role: "status" });
  let all = [];
  function extend() {
    const views = all.slice(holder.children.length, holder.children.length + page).map(viewOf);
    holder.append(...views);
    more.hidden = holder.children.length === all.length;
    status.textContent = `${number(holder.children.length)} of ${counted(all.length, noun)} shown`;
    return views;
  }
  function show(items) {
    all = items;
    holder.replaceChildren();
    extend();
  }
  return { show, controls: [more, status] };
}

