// Masks beside what their tokens decode to. tasks/mask/page.h describes the fields.

// The original, the reconstruction, and the two on top of each other.
function maskPicture({ pixels }, side) {
  const GAP = 2;
  const canvas = element("canvas", { width: 3 * side + 2 * GAP, height: side });
  const pen = canvas.getContext("2d");
  const empty = "#eef0f4";
  const panes = [[empty, COLORS.original, empty, COLORS.original], [empty, empty, COLORS.decoded, COLORS.decoded],
    [empty, COLORS.original, COLORS.decoded, "#aab2bf"]];
  fromBase64(pixels, Uint8Array).forEach((pixel, i) => panes.forEach((colors, pane) => {
    pen.fillStyle = colors[pixel];
    pen.fillRect(pane * (side + GAP) + i % side, Math.floor(i / side), 1, 1);
  }));
  return canvas;
}

function maskCards({ shown, side }) {
  return [
    legend([
      { name: "original", color: COLORS.original }, { name: "reconstruction", color: COLORS.decoded },
      { name: "both", color: "#aab2bf" }
    ]),
    div("masks",
      shown.map(mask => card(`${mask.place}: IoU ${mask.iou.toFixed(3)}`, maskPicture(mask, side), note(mask.name),
                  note(mask.codes.join(" "))))),
  ];
}

function maskCharts({ histogram, code_counts: counts }) {
  const bin = 1 / histogram.length;
  const bars = (name, width, points) => [{ name, bars: width, points }];
  return div("cards wide",
    card("Masks by IoU",
      new Chart(bars("masks", bin, histogram.map((count, i) => [(i + 0.5) * bin, count])), { xName: "IoU" }).node),
    card("Code usage",
      new Chart(bars("times used", 1, [...counts].sort((a, b) => b - a).map((count, i) => [i + 1, count])),
        { xName: "codes, most used first", whole: true })
        .node));
}
