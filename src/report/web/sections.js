// Lays the report out. report/page.h describes the fields.

function rateCard({ unit, points }) {
  const names = Object.keys(points[0]).filter(
    name => /_mean$|^part /.test(name) && name !== "shell_mean");  // it would cover global_mean
  const series = names.map(name => ({ name, points: points.map(point => [point.bits_per_second, point[name]]) }));
  return card(`Error (${unit}) against bit/s`, new Chart(series, { xName: "bit/s", log: true }).node,
    note(`Tokens alone, with these numbers of levels: ${points.map(point => point.levels).join(", ")}.`));
}

function usageCard({ tokens, levels }) {
  const bars = (name, color, key) =>
    ({ name, color, bars: 1, points: levels.map((level, i) => [i + 1, 100 * level[key] / level.codes]) });
  const codes = largest(levels.map(level => level.codes));
  const series = [bars("used", "#a9c6f5", "used"), bars("perplexity", COLORS.original, "perplexity")];
  return card("Code usage (% of the codebook)", new Chart(series, { xName: "level", top: 100, whole: true }).node,
    note(`${numberText(tokens)} tokens a level, of up to ${numberText(codes)} codes.` +
      (tokens < 5 * codes ? " That is too few to expect every code." : "")));
}

// Validation comes first, then the losses, and the schedule and the speed last.
function trainingCards(charts) {
  const colors = { training: PALETTE[0], "validation, live": PALETTE[1], "validation, ema": PALETTE[2] };
  const place = name =>
    "validation, live" in charts[name] ? 0 : { loss: 1, perplexity: 2, lr: 4, step_ms: 5 }[name] ?? 3;
  return Object.keys(charts).sort((a, b) => place(a) - place(b)).map(title => {
    const series =
      Object.entries(charts[title]).map(([name, points], i) => ({ name, points, color: colors[name] ?? PALETTE[i] }));
    return card(title, new Chart(series, { xName: "step", log: title !== "lr", tight: true, whole: true }).node);
  });
}

function showReport({ model, facts = [], notes = [], gallery, masks, curve, usage, training, figures }) {
  const main = document.querySelector("main");
  const section = (title, ...children) => main.append(element("section", {}, element("h2", {}, title), ...children));
  document.title = `kinetok report: ${model}`;
  main.replaceChildren(element("h1", {}, "kinetok report", element("span", {}, model)), ...notes.map(note),
    div("facts",
      facts.map(([name, value]) => element("span", {}, element("b", {}, numberText(value)),
                  value === 1 ? name.replace(/^(\w+)s$/, "$1") : name))),
    ...(training?.warnings ?? []).map(text => div("warning", `Warning: ${text}`)));
  if (gallery) {
    const player = new Player(gallery);
    main.append(player.node);
    player.draw();
    section("Clips, worst first", rankingTable(player));
  }
  if (curve) section("Rate and codes", div("cards wide", rateCard(curve), usageCard(usage)));
  if (masks) {
    main.append(maskCharts(masks));
    section("Masks, worst first", maskCards(masks));
  }
  if (training) section("Training", div("cards", trainingCards(training.charts)));
  if (figures) section("All figures", div("card", element("pre", {}, figures)));
}
