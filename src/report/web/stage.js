// Draws one frame of a clip, and of its reconstruction if it has one: in 3D, with a camera that follows the original, or as curves.

class Stage {
  constructor(redraw) {
    this.canvas = element("canvas", { className: "stage", tabIndex: 0, ariaLabel: "The clip" });
    const reset = () => Object.assign(this, { yaw: 0.6, pitch: 0.25, zoom: 1 });
    const turn = (right, down) => {
      this.yaw += right;
      this.pitch = clamp(this.pitch + down, -1.5, 1.5);
    };
    const on = (type, act) => this.canvas.addEventListener(type, event => {
      if (this.clip.kind === "curves" || act(event) === false) return;
      event.preventDefault();
      redraw();
    }, { passive: false });
    const keys = { ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] };
    reset();
    this.canvas.addEventListener("pointerdown", event => this.canvas.setPointerCapture(event.pointerId));
    on("pointermove", event => event.buttons === 1 && turn(event.movementX / 150, event.movementY / 150));
    on("keydown", event => event.key in keys && turn(...keys[event.key]));
    on("wheel", event => this.zoom = clamp(this.zoom * Math.exp(-event.deltaY / 800), 0.1, 30));
    on("dblclick", reset);
    new ResizeObserver(redraw).observe(this.canvas);
  }

  // `up` is the clip's upward axis.
  show(clip, up, apart) {
    Object.assign(this, { clip, apart });
    if (clip.kind === "curves") return;
    this.upright = point => [point[(up + 2) % 3], point[up], point[(up + 1) % 3]];
    // Joints above the one that travels are left behind by the body.
    const body = clip.root > 0 ?
      [...new Set([clip.root, ...clip.edges.filter(([parent]) => parent >= clip.root).flat()])] :
      undefined;
    const frames = clip.original.map(frame => (body ? body.map(p => frame[p]) : frame).map(this.upright));
    const heights = frames.flatMap(frame => frame.map(point => point[1]));
    const middles = frames.map(middle);
    this.floor = clip.ground ?? smallest(heights);
    this.targets = middles.map((_, t) => middle(middles.slice(Math.max(0, t - 8), t + 9)));
    const radii = frames.map((frame, t) => largest(frame.map(point => Math.hypot(...minus(point, this.targets[t])))));
    this.radius = Math.min(largest(radii), 1.15 * mean(radii)) || 1;
    this.fullError = (clip.errors && 3 * mean(clip.errors.map(mean))) || 1;
    this.body = frames;
  }

  draw(t) {
    const { pen, width, height } = surface(this.canvas);
    if (this.clip.kind === "curves") return this.drawCurves(pen, width, height, t);
    const both = ["original", "decoded"].filter(role => this.clip[role]).map(role => [role, this.clip[role][t]]);
    const panes = this.apart ? both.map(one => [one]) : [both];
    const paneWidth = width / panes.length;
    panes.forEach((figures, i) => {
      const project = this.camera(t, (i + 0.5) * paneWidth, height / 2, Math.min(paneWidth, height));
      pen.save();
      pen.beginPath();
      pen.rect(i * paneWidth, 0, paneWidth, height);
      pen.clip();
      if (this.clip.kind === "skeleton") this.drawFloor(pen, project, t);
      if (this.clip.kind === "skeleton" && !this.clip.decoded) this.drawTracks(pen, project, t);
      for (const [role, points] of figures) {
        const places = points.map(point => project(this.upright(point)));
        const beneath = role === "original" && figures.length > 1;
        if (this.clip.kind !== "mesh") this.drawPoints(pen, places, COLORS[role], beneath);
        else this.drawMesh(pen, places, role === "decoded" ? this.clip.errors[t] : undefined);
      }
      pen.restore();
    });
    if (this.clip.kind === "mesh" && this.clip.errors) {
      label(pen, `grey is no error; full orange is ${numberText(this.fullError)} ${this.clip.unit} or more`, width - 4,
        height - 10, "right");
    }
  }

  // From a point whose y is up to pixels, with the third coordinate towards the viewer.
  camera(t, left, top, size) {
    const [cy, sy, cp, sp] = [Math.cos(this.yaw), Math.sin(this.yaw), Math.cos(this.pitch), Math.sin(this.pitch)];
    const scale = 0.48 * size * this.zoom / this.radius;
    return point => {
      const [x, y, z] = minus(point, this.targets[t]);
      const ahead = z * cy - x * sy;
      const near = y * sp + ahead * cp;
      const grown = scale / Math.max(0.1, 1 - near / (6 * this.radius));
      return [left + (x * cy + z * sy) * grown, top - (y * cp - ahead * sp) * grown, near * scale];
    };
  }

  drawFloor(pen, project, t) {
    const cell = this.radius / 2;
    const [x, , z] = this.targets[t].map(value => Math.round(value / cell));
    const at = (i, k) => project([(x + i) * cell, this.floor, (z + k) * cell]);
    for (let i = -5; i <= 5; ++i) {
      stroke(pen, [at(i, -5), at(i, 5)], COLORS.grid);
      stroke(pen, [at(-5, i), at(5, i)], COLORS.grid);
    }
  }

  // The shadow, and the marks of what touched the ground lately: a dot for a planted foot, and a streak for a sliding one.
  drawTracks(pen, project, t) {
    const [touchMm, seconds] = [25, 2];
    const below = ([x, , z]) => project([x, this.floor, z]);
    const pose = this.clip.original[t].map(this.upright);
    for (const edge of this.clip.edges) stroke(pen, edge.map(p => below(pose[p])), "#d5d9e0", 4);
    for (let then = Math.max(1, t - Math.round(seconds / this.clip.period)); then <= t; ++then) {
      const moves = this.body[then].map((point, p) => [this.body[then - 1][p], point])
        .filter(move => move.every(point => point[1] < this.floor + touchMm));
      // A swinging foot skims the ground too, so only the slowest point leaves a mark.
      const length = ([a, b]) => Math.hypot(a[0] - b[0], a[2] - b[2]);
      for (const move of moves.sort((a, b) => length(a) - length(b)).slice(0, 1)) {
        stroke(pen, move.map(below), COLORS.decoded, 4);
        dot(pen, below(move[1]), 2, COLORS.decoded);
      }
    }
  }

  // What lies `beneath` the other figure is broad and pale, so that both show when they agree.
  drawPoints(pen, places, color, beneath) {
    const size = (places.length > 200 ? 1.5 : 3) * (beneath ? 2 : 1);
    pen.globalAlpha = beneath ? 0.5 : 1;
    for (const edge of this.clip.edges ?? []) stroke(pen, edge.map(p => places[p]), color, beneath ? 9 : 3);
    for (const place of places.slice(this.clip.root ?? 0)) dot(pen, place, size, color);
  }

  // Far triangles first, lit from the viewer. With `errors` they turn from grey to orange.
  drawMesh(pen, places, errors) {
    const depth = corners => places[corners[0]][2] + places[corners[1]][2] + places[corners[2]][2];
    for (const corners of [...this.clip.triangles].sort((a, b) => depth(a) - depth(b))) {
      const [a, b, c] = corners.map(p => places[p]);
      const [u, v] = [minus(b, a), minus(c, a)];
      const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
      const light = 0.45 + 0.55 * Math.abs(normal[2]) / (Math.hypot(...normal) || 1);
      const heat = errors ? Math.min(1, mean(corners.map(p => errors[p])) / this.fullError) : 0;
      const tint = errors ? [222 + 33 * heat, 222 - 130 * heat, 222 - 222 * heat] : [130, 175, 250];
      pen.fillStyle = `rgb(${tint.map(value => Math.round(value * light))})`;
      stroke(pen, [a, b, c, a], pen.fillStyle, 0.6);  // closes the seams between neighbours
      pen.fill();
    }
  }

  // The channels with the largest errors, each on a scale of its own.
  drawCurves(pen, width, height, t) {
    const { original, decoded, worstPoints } = this.clip;
    const channels = worstPoints.slice(0, 6);
    const band = height / channels.length;
    const x = frame => 90 + frame / Math.max(1, original.length - 1) * (width - 96);
    channels.forEach(({ name, index }, row) => {
      const lines = [original, decoded].filter(Boolean).map(frames => frames.map(frame => frame[index][0]));
      const [low, high] = [smallest(lines.flat()), largest(lines.flat())];
      const y = value => (row + 0.9 - 0.8 * (value - low) / (high - low || 1)) * band;
      stroke(pen, [[0, (row + 1) * band], [width, (row + 1) * band]], COLORS.grid);
      label(pen, name, 0, (row + 0.5) * band, "left", COLORS.ink);
      for (const value of [low, high]) label(pen, numberText(value), 84, y(value), "right");
      lines.forEach((line, i) => stroke(pen, line.map((value, frame) => [x(frame), y(value)]), PALETTE[i], 1.5));
    });
    stroke(pen, [[x(t), 0], [x(t), height]], COLORS.ink);
  }
}

// What a lifter saw: one frame of keypoints, within the bounds of all.
function drawKeypoints(canvas, clip, t) {
  const { pen, width, height } = surface(canvas);
  const [xs, ys] = [0, 1].map(axis => clip.keypoints.flatMap(frame => frame.map(point => point[axis])))
    .map(values => [smallest(values), largest(values)]);
  const scale = 0.9 / (Math.max((xs[1] - xs[0]) / width, (ys[1] - ys[0]) / height) || 1);
  for (const [x, y] of clip.keypoints[t]) {
    dot(pen, [width / 2 + (x - mean(xs)) * scale, height / 2 - (y - mean(ys)) * scale], 2.5, COLORS.ink);
  }
}
