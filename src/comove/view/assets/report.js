// What the reader chooses: a stock, a factor, and a view of the network.
// A user's text reaches the page only as textContent, or as Python escaped it for Plotly.
const { stocks, model, peers, network } = page;
const state = { stock: page.first, pointing: false, lit: null, view: "network2", stop: network?.network2.layout.sliders[0].active };

const percent = (value, signDisplay = "auto") =>
  value.toLocaleString("en-US", { style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1, signDisplay });
const signed = (value) => percent(value, "exceptZero");
const fixed = (value) => value.toFixed(2).replace(/^-(0\.00)$/, "$1");
const sum = (values) => values.reduce((total, value) => total + value, 0);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function named(position, tag = "a") {
  const { name, ticker } = stocks[position];
  const link = element(tag, tag === "a" ? { href: "#stock" } : {}, name);
  if (tag === "a") link.dataset.stock = position;
  return name === ticker ? [link] : [link, " ", element("small", {}, ticker)];
}

// One stock

function showStock() {
  const { name, ticker, kinds, held, incomplete, unmodelled } = stocks[state.stock];
  const modelled = model?.factors[state.stock][0] >= 0;
  const group = peers?.groups[peers.group[state.stock]];
  for (const heading of all(".chosen")) heading.textContent = name;
  byId("ticker").textContent = name === ticker ? "" : ticker;
  byId("about").textContent = [
    kinds.length && `${kinds.join(" · ")}.`,
    group && `It trades with the group ${group[0]}.`,
    peers && !group && !incomplete && "It is in no group.",
    held && `The book holds ${held}.`,
    incomplete && `It is not in the network or the shocks (${incomplete}).`,
    model && !modelled && `It is not in the factor model (${unmodelled ?? "it was not in the fit"}).`,
  ].filter(Boolean).join(" ");
  if (model) byId("modelled").hidden = !modelled;
  if (modelled) showInModel();
  if (peers) showPeers();
  if (stories) showStories(state.stock);
}

function showInModel() {
  const at = state.stock;
  const [market, factors, own] = model.month[at];
  const [volatility, usual] = Array.from(model.volatility[at], (value) => percent(value));
  const facts = {
    ...{ volatility, usual, beta: fixed(model.exposures[at][0]), total: signed(sum(model.month[at])) },
    ...{ market: signed(market), factors: signed(factors), own: signed(own) },
  };
  for (const cell of all("[data-fact]")) cell.textContent = facts[cell.dataset.fact];
  const turned = ({ data, layout }, changes, axes) => ({
    data: data.map((trace, i) => ({ ...trace, ...changes[i] })),
    layout: { ...structuredClone(layout), meta: { stock: stocks[at].title }, ...axes },
  });

  const days = model.year[at].length / 3;
  const parts = [0, 1, 2].map((part) => model.year[at].slice(part * days, (part + 1) * days));
  const total = parts[0].map((_, day) => sum(parts.map((part) => part[day])));
  draw("split", turned(model.splitChart, [...parts, total].map((y) => ({ y }))));

  const x = Array.from(model.exposures[at]);
  const { data, layout } = model.exposuresChart;
  const bars = [
    { x, marker: { ...data[0].marker, color: x.map((value) => model.colours[+(value < 0)]) } },
    { x: x.map((value) => Math.max(value, 0)), text: x.map((value) => ` ${fixed(value)}`) },
    { text: Array.from(model.factors[at], (factor) => model.names[factor]) },
  ];
  const xaxis2 = { ...layout.xaxis2, range: [Math.min(0, ...x), Math.max(0, ...x) + 0.01] };
  draw("exposures", turned(model.exposuresChart, bars, { xaxis2 }));
}

function showPeers() {
  const closest = Array.from(peers.closest[state.stock]).filter((peer) => peer >= 0);
  const rows = closest.map((peer, rank) => {
    const [name, colour] = peers.groups[peers.group[peer]] ?? ["None"];
    const dot = element("i", { className: "dot" });
    dot.style.background = colour ?? "";
    const month = model ? sum(model.month[peer]) : NaN;
    return element(
      "tr",
      {},
      element("td", { className: "wrap" }, ...named(peer)),
      element("td", { className: "minor" }, stocks[peer].kinds.at(-1) ?? ""),
      element("td", { className: "wrap" }, dot, name),
      element("td", { className: "number" }, peers.closeness[state.stock][rank].toFixed(3)),
      ...(model ? [element("td", { className: `number minor ${month < 0 ? "down" : "up"}` }, isNaN(month) ? "" : signed(month))] : []),
    );
  });
  byId("by-affinity").hidden = Boolean(stocks[state.stock].incomplete);
  byId("by-correlation").hidden = !stocks[state.stock].incomplete;
  byId("peers").hidden = !rows.length;
  byId("peers").querySelector("tbody").replaceChildren(...rows);
}

function chooseStock(position) {
  Object.assign(state, { stock: position, pointing: true });
  showStock();
  if (network) showNetwork();
}

// The search box

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
const keys = stocks.map(({ ticker, name }) => [folded(ticker), folded(name)]);
const search = byId("search");
let [matches, current] = [[], 0];

function suggest(typed) {
  const wanted = folded(typed);
  const rank = ([ticker, name], at) =>
    [
      stocks[at].ticker === typed,
      ticker === wanted || name === wanted,
      ticker.startsWith(wanted),
      name.startsWith(wanted),
      name.includes(wanted) || ticker.includes(wanted),
    ].indexOf(true);
  const ranked = keys.map((key, at) => [wanted ? rank(key, at) : -1, at]).filter(([found]) => found >= 0);
  matches = ranked.sort((a, b) => a[0] - b[0]).slice(0, 8).map(([, at]) => at);
  const items = matches.map((at) =>
    // The press comes before the box loses the focus, and a click would come after.
    element("li", { role: "option", onmousedown: () => found(at) }, ...named(at, "span"), " ", element("small", {}, stocks[at].kinds[0] ?? "")),
  );
  byId("matches").replaceChildren(...(items.length ? items : [element("li", {}, "No stock matches")]));
  byId("matches").hidden = !wanted;
  search.setAttribute("aria-expanded", Boolean(wanted));
  mark(0);
}

function mark(item) {
  current = (item + matches.length) % matches.length;
  all("#matches li").forEach((each, at) => each.setAttribute("aria-selected", at === current));
}

function found(position) {
  const { top, bottom } = byId("stories")?.getBoundingClientRect() ?? {};
  search.value = "";
  search.blur();
  chooseStock(position);
  // A reader who is looking at the stock's shocks stays there.
  if (!(top < innerHeight && bottom > 0) || byId("stories").hidden) byId("stock").scrollIntoView();
}

search.oninput = search.onfocus = () => suggest(search.value);
search.onblur = () => suggest("");
search.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) event.preventDefault(), mark(current + step);
  if (event.key === "Enter" && !event.isComposing && matches.length) found(matches[current]);
};
byId("find").onclick = (event) => (event.preventDefault(), search.focus());
document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-stock]");
  if (link) chooseStock(+link.dataset.stock);
});

// The network, at the slider's stop, with the chosen factor's stocks lit and the chosen stock marked

async function showNetwork() {
  for (const button of all(".views button")) {
    button.setAttribute("aria-pressed", button.value === state.view);
    byId(button.value).hidden = button.value !== state.view;
  }
  const plot = byId(state.view);
  const { data, layout: given, lit, names } = network[state.view];
  const layout = structuredClone(given);
  const [{ visible }, heading] = given.sliders[0].steps[state.stop].args;
  const nodes = Array.from(page.factors?.[state.lit]?.stocks ?? [], (stock) => network.nodes.indexOf(stock)).filter((node) => node >= 0);
  const traces = data
    .filter((_, trace) => visible[trace])
    .map((trace) => ({ ...trace, visible: true, opacity: trace.opacity * (nodes.length ? network.dimmed : 1) }));
  const places = traces.at(-1);
  const at = (pick) => Object.fromEntries([..."xyz"].filter((axis) => places[axis]).map((axis) => [axis, pick(places[axis])]));
  if (narrow && network.nodes.length > 30) places.mode = "markers";
  if (narrow) places.marker = { ...places.marker, size: 0.7 * places.marker.size };
  if (nodes.length) {
    // The leading stocks get their names, where those have room.
    const written = [];
    const apart = (a, b) =>
      (Math.abs(places.x[a] - places.x[b]) * plot.clientWidth) / 2.4 > 3.6 * (names[a].length + names[b].length) + 4 ||
      Math.abs(places.y[a] - places.y[b]) > 0.07;
    const text = nodes.map((node) => (written.every((other) => apart(node, other)) && written.push(node) ? names[node] : ""));
    traces.push({ ...lit, ...at((axis) => nodes.map((node) => axis[node])), text });
  }

  const signs = (heading.annotations ?? heading["scene.annotations"]).filter(({ name }) => !narrow || name !== "wide");
  const node = state.pointing ? network.nodes.indexOf(state.stock) : -1;
  const pointer = node < 0 ? [] : [{ ...network.pointer, ...at((axis) => axis[node]), text: stocks[state.stock].title }];
  (layout.scene ?? layout).annotations = [...signs.map((sign) => ({ ...sign, opacity: nodes.length ? 0.45 : 1 })), ...pointer];
  layout.title.text = heading["title.text"];
  layout.title.subtitle.text = heading["title.subtitle.text"];
  layout.sliders[0].active = state.stop;
  for (const step of layout.sliders[0].steps) step.method = "skip"; // This function draws each stop.
  layout.uirevision = "kept";
  if (narrow) layout.height = 520;

  const fresh = !plot.data;
  await draw(state.view, { data: traces, layout }, { scrollZoom: "gl3d" });
  if (!fresh) return;
  plot.on("plotly_sliderchange", ({ step }) => step._index !== state.stop && ((state.stop = step._index), showNetwork()));
  // Later, since a 3D scene reports the click while it is drawing.
  plot.on("plotly_click", ({ points: [{ pointNumber, data }] }) => {
    const stock = network.nodes[pointNumber];
    if (data.name === "stocks" && !(state.pointing && stock === state.stock)) setTimeout(chooseStock, 0, stock);
  });
}

function light(factor) {
  if (!network) return;
  state.lit = factor;
  byId("lit").value = factor ?? "";
  return showNetwork();
}

if (network) {
  const [flat, solid] = all(".views button");
  solid.disabled = !document.createElement("canvas").getContext("webgl");
  for (const button of [flat, solid]) button.onclick = () => ((state.view = button.value), showNetwork());
}
if (narrow && network) {
  const { layout } = page.charts.affinity;
  Object.assign(layout, { height: 400, yaxis: { ...layout.yaxis, showticklabels: false } });
}
await drawCharts();
if (page.factors) {
  let shown = Math.min(1, page.factors.length - 1);
  const show = chooser("factor-table", "factor", page.factors.map(({ chart }) => chart), (at) => light((shown = at)));
  await show(shown);
  if (network) {
    byId("show-lit").onclick = () => void light(shown);
    byId("lit").onchange = ({ target: { value } }) => (value ? (show((shown = +value)), light(shown)) : light(null));
  }
}
if (network) await showNetwork();
showStock();
document.body.dataset.ready = "true";
