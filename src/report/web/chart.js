// Charts of lines and bars.

const MARGIN = { left: 46, right: 14, top: 8, bottom: 20 };

// About `count` round values between the two.
function ticks(low, high, count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find(factor => (high - low) / (power * factor) <= count * 1.01);
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step) - first + 1).map(i => (first + i) * step);
}

function logTicks(low, high) {
  const first = Math.floor(Math.log10(low));
  const decades = Math.ceil(Math.log10(high)) - first;
  return range(decades + 1).flatMap(i => (decades > 3 ? [1] : [1, 2, 5]).map(factor => factor * 10 ** (first + i)))
    .filter(value => value >= low && value <= high);
}

// Each series has a name, a color and [x, y] points, and `bars` if it is drawn as bars of that width. `xName` follows a
// place along x under the pointer. Values that span more than a factor of 20 get a log scale if `log` allows it;
// `tight` lets the y axis leave 0 out.
class Chart {
  constructor(series, { xName, log = false, tight = false, top, whole = false }) {
    this.options = { xName, log, tight, top, whole };
    this.canvas = element("canvas", { className: "chart" });
    this.key = div("");
    this.node = div("", this.key, this.canvas);
    this.canvas.addEventListener("pointermove", event => this.describe(this.xAt(event)));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.show(series);
  }

  show(series) {
    this.series = series.map((one, i) =>
      ({ color: PALETTE[i % PALETTE.length], ...one, points: one.points.filter(([, y]) => Number.isFinite(y)) }));
    const points = this.series.flatMap(one => one.points);
    const margin = largest([0, ...series.map(one => one.bars ?? 0)]) * 0.6;
    const [xs, ys] = [0, 1].map(axis => points.length ? points.map(point => point[axis]) : [0]);
    this.xs = [smallest(xs) - margin, largest(xs) + margin];
    if (this.xs[0] === this.xs[1]) this.xs = [this.xs[0] - 1, this.xs[1] + 1];
    const [low, high] = [smallest(ys), largest(ys)];
    this.log = this.options.log && low > 0 && high > 20 * low;
    this.ys = this.log ? [low / 1.2, high * 1.2] : [Math.min(0, low), this.options.top ?? (high > 0 ? high * 1.05 : 1)];
    const room = Math.max(0.05 * (high - low), 0.02 * Math.abs(high));
    if (this.options.tight && !this.log && low > room) this.ys = [low - room, high + room];
    this.key.replaceChildren(legend(this.series));
  }

  xAt(event) {
    const share = (event.offsetX - MARGIN.left) / (this.canvas.clientWidth - MARGIN.left - MARGIN.right);
    return this.xs[0] + clamp(share, 0, 1) * (this.xs[1] - this.xs[0]);
  }

  describe(x) {
    this.canvas.title = this.series.filter(one => one.points.length).map(({ name, points }) => {
      const [at, value] = points.reduce((a, b) => Math.abs(b[0] - x) < Math.abs(a[0] - x) ? b : a);
      return `${name}: ${numberText(value)} (${this.options.xName}: ${numberText(at)})`;
    }).join("\n");
  }

  draw() {
    const { pen, width, height } = surface(this.canvas);
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const bend = this.log ? Math.log : value => value;
    const share = (value, [low, high], f = v => v) => (f(value) - f(low)) / (f(high) - f(low));
    const x = value => MARGIN.left + share(value, this.xs) * (right - MARGIN.left);
    const y = value => bottom - share(value, this.ys, bend) * (bottom - MARGIN.top);
    for (const value of this.log ? logTicks(...this.ys) : ticks(...this.ys, 5)) {
      stroke(pen, [[MARGIN.left, y(value)], [right, y(value)]], COLORS.grid);
      label(pen, numberText(value), MARGIN.left - 5, y(value), "right");
    }
    const nameStart = width - pen.measureText(this.options.xName).width;
    label(pen, this.options.xName, width, height - 7, "right", COLORS.ink);
    for (const value of ticks(...this.xs, Math.max(2, width / 70))) {
      if (x(value) > nameStart - 24 || (this.options.whole && Math.abs(value - Math.round(value)) > 1e-9)) continue;
      label(pen, numberText(value), x(value), height - 7, "center");
    }
    for (const { points, color, bars } of this.series) {
      const places = points.map(point => [x(point[0]), y(point[1])]);
      if (bars) {
        const size = Math.max(1, 0.85 * (x(bars) - x(0)));
        pen.fillStyle = color;
        for (const [left, top] of places) pen.fillRect(left - size / 2, top, size, bottom - top);
        continue;
      }
      stroke(pen, places, color, 1.5);
      if (places.length <= 20) places.forEach(place => dot(pen, place, 2.5, color));
    }
    if (this.playhead !== undefined) stroke(pen, [[x(this.playhead), 0], [x(this.playhead), bottom]], COLORS.ink);
  }
}
