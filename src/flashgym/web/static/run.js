import { $, api, sleep } from "./site.js";

const address = $("#run").dataset.address, video = $("video");
const [LEFT, RIGHT, TOP, BOTTOM] = [56, 580, 12, 310];

function shape(tag, attributes, text = "") {
  const element = document.createElementNS($("#curve").namespaceURI, tag);
  for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
  element.textContent = text;
  return element;
}

// Round numbers that cover a range.
function ticks(low, high) {
  const rough = (high - low || 1) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((each) => each * power >= rough) * power;
  const first = Math.floor(low / step), count = Math.max(Math.ceil(high / step) - first, 1);
  return Array.from({ length: count + 1 }, (_, index) => +((first + index) * step).toPrecision(12));
}

function drawCurve(rows, minutes) {
  const scores = rows.map((row) => row[1]);
  const across = ticks(0, Math.max(minutes, rows.at(-1)[0] / 60)), up = ticks(Math.min(0, ...scores), Math.max(...scores));
  const x = (value) => LEFT + ((RIGHT - LEFT) * value) / across.at(-1);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - up[0])) / (up.at(-1) - up[0]);
  $("#curve g").replaceChildren(
    ...up.flatMap((each) => [
      shape("line", { x1: LEFT, x2: RIGHT, y1: y(each), y2: y(each) }),
      shape("text", { x: LEFT - 8, y: y(each) + 5, "text-anchor": "end" }, each),
    ]),
    ...across.map((each) => shape("text", { x: x(each), y: BOTTOM + 22, "text-anchor": "middle" }, each || "0 min")),
  );
  $("#curve polyline").setAttribute("points", rows.map((row) => `${x(row[0] / 60)},${y(row[1])}`).join(" "));
}

let filmed = null;
function show(run) {
  Object.assign($("#status"), { textContent: run.status, className: `tag ${run.status}` });
  Object.assign($("#message"), { textContent: run.message, hidden: !run.message });
  $("#stop").hidden = !["queued", "running"].includes(run.status);
  $("#resume").hidden = !["stopped", "failed"].includes(run.status);
  if (!run.curve.length) return;
  drawCurve(run.curve, run.settings.minutes);
  ["score", "steps", "episodes"].forEach((name, index) => {
    $(`#${name}`).textContent = run.curve.at(-1)[index + 1].toLocaleString("en", { maximumFractionDigits: 1 });
  });
  if (run.saved !== filmed && (!filmed || video.ended || video.error)) {
    video.src = `${address}/best.mp4?at=${(filmed = run.saved)}`;
  } else if (video.ended) video.play();
}

for (;;) {
  await api(`/api${address}`).then(show, () => ($("#status").textContent = "no connection"));
  await sleep(1);
}
