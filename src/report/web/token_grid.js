// A clip's tokens: time runs to the right as in the error chart, and levels run down.

class TokenGrid {
  constructor(canvas, clip) {
    Object.assign(this, clip.tokens, { canvas, clip, ids: fromBase64(clip.tokens.ids, Int32Array) });
    canvas.style.height = `${clamp(this.levels * 22, 66, 180)}px`;
    this.digits = String(largest(this.ids)).length;
    // The first frame of each column, and the end of the last.
    this.starts = [...this.steps.map((_, column) => this.columns.indexOf(column)), this.columns.length];
    canvas.onpointermove = event => {
      const level = clamp(Math.floor(event.offsetY / canvas.clientHeight * this.levels), 0, this.levels - 1);
      const share = (event.offsetX - MARGIN.left) / (canvas.clientWidth - MARGIN.left - MARGIN.right);
      const column = this.columns[Math.round(clamp(share, 0, 1) * (this.columns.length - 1))];
      canvas.title = `step ${this.steps[column]}, level ${level + 1}: code ${this.ids[column * this.levels + level]}`;
    };
  }

  // The codes of the levels in use at a frame.
  text(t) {
    const first = this.columns[t] * this.levels;
    const shown = Math.min(this.clip.levels, 12);
    const more = this.clip.levels > shown ? ` and ${this.clip.levels - shown} more` : "";
    return `step ${this.steps[this.columns[t]]}: ${this.ids.subarray(first, first + shown).join(" ")}${more}`;
  }

  draw(t) {
    const { pen, width, height } = surface(this.canvas);
    const last = Math.max(1, this.columns.length - 1);
    const x = frame => MARGIN.left + clamp(frame / last, 0, 1) * (width - MARGIN.left - MARGIN.right);
    const edges = this.starts.map(frame => x(frame === this.columns.length ? Infinity : frame - 0.5));
    const tall = height / this.levels;
    this.steps.forEach((_, column) => {
      const wide = edges[column + 1] - edges[column];
      for (let level = 0; level < this.levels; ++level) {
        const id = this.ids[column * this.levels + level];
        // Neighbouring codes are unrelated, so their hues are a golden angle apart.
        pen.fillStyle = level < this.clip.levels ? `hsl(${id * 137.508 % 360} 55% ${62 + id % 3 * 9}%)` : COLORS.grid;
        pen.fillRect(edges[column], level * tall, wide - (wide > 6 ? 1 : 0), tall - (tall > 6 ? 1 : 0));
        if (tall >= 12 && wide >= 7 * this.digits + 2) {
          label(pen, id, edges[column] + wide / 2, (level + 0.5) * tall, "center", COLORS.ink);
        }
      }
    });
    const named = tall >= 12 ? range(this.levels).map(i => i + 1) :
                               [1, ...ticks(2, this.levels, 6).filter(level => level * tall > 16)];
    for (const level of named) label(pen, level, MARGIN.left - 5, clamp((level - 0.5) * tall, 6, height - 6), "right");
    const column = this.columns[t];
    Object.assign(pen, { strokeStyle: COLORS.ink, lineWidth: 1.5 })
      .strokeRect(edges[column], 1, edges[column + 1] - edges[column], height - 2);
  }
}
