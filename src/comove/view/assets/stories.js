// Back and Weigend's charts, turned to the chosen stock. See _page/stories.py.
const { stories } = page;

// A stock's series, under the names that the traces of _stories.py carry in `meta`.
function storySeries(index, role) {
  const stock = stories.stocks[index];
  const { components, weights, threshold } = stock[role];
  const actual = Array.from(stories.returns[index]);
  const parts = components.map((k, i) => Array.from(stories[role][k], (z) => z * weights[i]));
  const above = (least) =>
    actual.map((_, t) => parts.reduce((sum, z) => sum + (Math.abs(z[t]) >= least) * z[t], stock.mean));
  const prices = (returns) => {
    const grow = { log: (p, r) => p * Math.exp(r), simple: (p, r) => p * (1 + r) }[stories.kind];
    const path = [stock.start];
    for (const r of returns) path.push(grow ? grow(path.at(-1), r) : path.at(-1) + r);
    return path.slice(-stories.dates.length);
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

// The points of each named series: added up here or, for a long panel, thinned in Python.
function storyPoints(index, role) {
  if (!stories.spans) {
    const values = storySeries(index, role);
    return (name) => ({ x: Array.from(stories.dates.slice(-values[name].length)), y: values[name] });
  }
  const { components, weights } = stories.stocks[index][role];
  const line = (key, weight = 1) => ({
    x: Array.from(stories.times.subarray(...stories.spans[key]), (t) => stories.dates[t]),
    y: Array.from(stories.values.subarray(...stories.spans[key]), (value) => value * weight),
  });
  return (name) => {
    const rank = name.match(/^weighted(\d+)/)?.[1];
    if (rank) return line(`${role} ${components[rank]}`, weights[rank]);
    return line(name === "price" ? `${index} price` : `${index} ${role} ${name}`);
  };
}

function showStories(position) {
  const index = stories.positions.indexOf(position);
  byId("stories").hidden = index < 0;
  byId("no-story").hidden = index >= 0;
  if (index < 0) return;
  const stock = stories.stocks[index];
  const points = { ica: storyPoints(index, "ica"), pca: storyPoints(index, "pca") };
  for (const [id, template] of Object.entries(stories.templates)) {
    const [name, role] = id.split("-");
    const { data, layout } = structuredClone(template);
    layout.meta = { stock: page.stocks[position].title, components: stock[role].components.map(String), ...stock[name] };
    for (const trace of data) Object.assign(trace, points[role](trace.meta));
    draw(id, { data, layout });
  }
}

