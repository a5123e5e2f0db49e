// The figures come ready-made from Python. This draws them, and turns them to the chosen stock.
const byId = (id) => document.getElementById(id);
const picker = byId("picker");

function bytes(id) {
  const text = atob(byId(id).textContent);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  return raw.buffer;
}
const inflated = new Blob([bytes("payload")]).stream().pipeThrough(new DecompressionStream("deflate"));
const page = await new Response(inflated).json();
const floats = (name) => new Float32Array(bytes(`array-${name}`));
const arrays = page.spans
  ? { times: new Int32Array(bytes("array-times")), values: floats("values") }
  : picker && { jade: floats("jade"), pca: floats("pca"), returns: floats("returns") };

function draw(id, { data, layout }, options) {
  byId(id).style.height = `${layout.height + 2}px`; // Or a resize would lose the figure's height.
  return Plotly.react(id, data, layout, { ...page.config, ...options });
}

// A stock's series, under the names that the traces of stories.py carry in `meta`.
function series(index, method) {
  const stock = page.stocks[index];
  const { weights, threshold, thresholded } = stock[method];
  const days = arrays.returns.length / page.stocks.length;
  const row = (name, i) => Array.from(arrays[name].subarray(i * days, (i + 1) * days));
  const actual = row("returns", index);
  const parts = thresholded.components.map((k, i) => row(method, +k).map((z) => z * weights[i]));
  const above = (least) =>
    actual.map((_, t) => parts.reduce((sum, z) => sum + (Math.abs(z[t]) >= least) * z[t], stock.mean));
  const prices = (returns) => {
    const grow = { log: (p, r) => p * Math.exp(r), simple: (p, r) => p * (1 + r) }[page.kind];
    const path = [stock.start];
    for (const r of returns) path.push(grow ? grow(path.at(-1), r) : path.at(-1) + r);
    return path.slice(-page.dates.length);
  };
  const dominant = above(0);
  const kept = above(threshold);
  const remainder = actual.map((r, t) => r - dominant[t]);
  return {
    ...Object.fromEntries(parts.map((z, i) => [`weighted${i}`, z])),
    remainder,
    price: prices(actual),
    dominant: prices(dominant),
    residual: prices(remainder),
    rebuilt: prices(kept),
    thresholded: kept,
    shocks: kept.map((r, t) => (parts.some((z) => Math.abs(z[t]) >= threshold) ? r : null)),
  };
}

// The points of each named series: added up here or, for a long panel, thinned by picker.py.
function points(index, method) {
  if (!page.spans) {
    const values = series(index, method);
    return (name) => ({ x: page.dates.slice(-values[name].length), y: values[name] });
  }
  const { weights, thresholded } = page.stocks[index][method];
  const line = (key, weight = 1) => ({
    x: Array.from(arrays.times.subarray(...page.spans[key]), (t) => page.dates[t]),
    y: Array.from(arrays.values.subarray(...page.spans[key]), (value) => value * weight),
  });
  return (name) => {
    const rank = name.match(/^weighted(\d+)/)?.[1];
    if (rank) return line(`${method} ${thresholded.components[rank]}`, weights[rank]);
    return line(name === "price" ? `${index} price` : `${index} ${method} ${name}`);
  };
}

function showStock() {
  const index = picker.selectedIndex;
  const stock = page.stocks[index];
  const lines = { jade: points(index, "jade"), pca: points(index, "pca") };
  byId("chosen").textContent = stock.ticker;
  for (const [id, template] of Object.entries(page.templates)) {
    const [name, method] = id.split("-");
    const { data, layout } = structuredClone(template);
    layout.meta = stock[method][name] ?? stock[method].reconstruction;
    for (const trace of data) Object.assign(trace, lines[method](trace.meta));
    draw(id, { data, layout });
  }
}

function choose(index) {
  if (index < 0 || index === picker.selectedIndex) return;
  picker.selectedIndex = index;
  picker.dispatchEvent(new Event("change"));
}

function pointAtStock() {
  const plot = document.querySelector(".stage figure:not([hidden])");
  if (!plot?.data || !picker) return;
  const node = page.nodes.findIndex(([ticker]) => ticker === page.stocks[picker.selectedIndex].ticker);
  const { x, y, z } = plot.data.find((trace) => trace.name === "stocks" && trace.visible);
  const mark = { ...page.pointer, text: page.nodes[node][1], x: x[node], y: y[node], z: z?.[node] };
  return Plotly.relayout(plot, z ? "scene.annotations" : "annotations", [mark]);
}

// Each view is drawn when first asked for, and takes the slider's place over from the other.
let stop;
async function showNetwork(id) {
  for (const button of document.querySelectorAll(".views button")) {
    button.setAttribute("aria-pressed", button.value === id);
    byId(button.value).hidden = button.value !== id;
  }
  const plot = byId(id);
  if (!plot.data) {
    await draw(id, page.figures[id], { scrollZoom: true });
    plot.on("plotly_sliderchange", (event) => (stop = event.step._index));
    plot.on("plotly_update", pointAtStock);
    plot.on("plotly_click", ({ points: [{ pointNumber }] }) => {
      const [ticker] = page.nodes[pointNumber];
      // Later, since a 3D scene reports the click while it is drawing.
      if (picker) setTimeout(choose, 0, page.stocks.findIndex((stock) => stock.ticker === ticker));
    });
  }
  const [slider] = plot.layout.sliders;
  if (stop === undefined || stop === slider.active) return pointAtStock();
  const [traces, heading] = slider.steps[stop].args;
  return Plotly.update(plot, traces, { ...heading, "sliders[0].active": stop });
}

if (picker) {
  picker.onchange = () => (showStock(), pointAtStock());
  for (const link of document.querySelectorAll("[data-stock]")) link.onclick = () => choose(+link.dataset.stock);
}
if (page.nodes) {
  const [solid, flat] = document.querySelectorAll(".views button");
  solid.disabled = !document.createElement("canvas").getContext("webgl");
  for (const button of [solid, flat]) button.onclick = () => showNetwork(button.value);
  await showNetwork((solid.disabled || innerWidth < 820 ? flat : solid).value);
}
for (const [id, figure] of Object.entries(page.figures)) {
  if (id.startsWith("network")) continue;
  await new Promise((resume) => setTimeout(resume)); // The page stays alive while it fills.
  await draw(id, figure);
}
if (picker) showStock();
document.body.dataset.ready = "true";
