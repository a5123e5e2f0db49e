// Unpacks what _offline.py wrote after the page, and draws the charts that came ready-made.
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const narrow = innerWidth <= 820;

function bytes(name) {
  const text = atob(byId(`packed-${name}`).textContent);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  return raw.buffer;
}
const inflated = (name) =>
  new Response(new Blob([bytes(name)]).stream().pipeThrough(new DecompressionStream("deflate")));

function unpack([table, text]) {
  const buffer = bytes("arrays");
  const types = { float32: Float32Array, float64: Float64Array, int16: Int16Array, int32: Int32Array };
  const arrays = table.map((entry) => {
    if (Array.isArray(entry)) return entry;
    const [rows, width] = entry.shape;
    const flat = new types[entry.type](buffer, entry.at, rows * (width ?? 1));
    if (width === undefined) return flat;
    return Array.from({ length: rows }, (_, row) => flat.subarray(row * width, (row + 1) * width));
  });
  return JSON.parse(text, (_, value) => {
    if (!value?.$segments) return arrays[value?.$array] ?? value;
    const [places, ends] = value.$segments;
    const points = new Float32Array(3 * ends.length).fill(NaN);
    ends.forEach(([from, to], edge) => points.set([places[from], places[to]], 3 * edge));
    return points;
  });
}

// A long table shows its first rows, and the others on request.
for (const box of all("[data-rows]")) {
  const rows = [...box.querySelectorAll("tbody tr")];
  if (rows.length <= +box.dataset.rows + 2) continue;
  for (const row of rows.slice(+box.dataset.rows)) row.classList.add("later");
  const more = box.appendChild(Object.assign(document.createElement("button"), { className: "more" }));
  const fold = () => (more.textContent = box.classList.toggle("folded") ? `Show all ${rows.length} rows` : "Show fewer");
  more.onclick = () => (fold(), box.classList.contains("folded") && more.scrollIntoView({ block: "nearest" }));
  fold();
}

const page = unpack(await inflated("content").json());
document.head.append(Object.assign(document.createElement("script"), { text: await inflated("plotly").text() }));

function draw(id, { data, layout }, options) {
  byId(id).style.minHeight = `${layout.height + 2}px`; // Or a resize would lose the chart's height.
  // On a phone, a drag must scroll the page.
  return Plotly.react(id, data, { ...layout, ...(narrow && { dragmode: false }) }, { ...page.config, ...options });
}

async function drawCharts() {
  for (const { id } of all("figure").filter(({ id }) => id in page.charts)) {
    await draw(id, page.charts[id]);
    await new Promise((resume) => setTimeout(resume)); // The page stays alive while it fills.
  }
}

// A table whose rows each show a chart. It returns the function that chooses a row.
function chooser(table, figure, charts, onChoice) {
  const rows = all(`#${table} tbody tr`);
  const show = (at) => {
    rows.forEach((row, other) => row.setAttribute("aria-current", at === other));
    return draw(figure, structuredClone(charts[at]));
  };
  rows.forEach((row, at) => (row.onclick = ({ target }) => target.closest("a") || (show(at), onChoice?.(at))));
  return show;
}

