// Plays clips that have no original side by side, on one clock. report/view.h describes the fields.

class Tile {
  constructor(playback) {
    this.playback = playback;
    this.seconds = 0;
    this.stage = new Stage(() => this.clip && this.draw(this.seconds));
    this.node = card(playback.name, this.stage.canvas);
    // A clip is unpacked when it first comes into view.
    new IntersectionObserver(entries => {
      this.visible = entries.at(-1).isIntersecting;
      if (this.visible) this.draw(this.seconds);
    }).observe(this.node);
  }

  draw(seconds) {
    if (!this.clip) {
      const clip = this.clip = new Clip(this.playback);
      clip.worstPoints = clip.names.map((name, index) => ({ name, index }));
      this.stage.show(clip, clip.up ?? (clip.kind === "curves" ? 1 : guessUp(clip.original[0])), false);
    }
    this.stage.draw(Math.round(seconds / this.clip.period) % this.clip.frames.length);
  }

  seek(seconds) {
    this.seconds = seconds;
    if (this.visible ?? this.node.getBoundingClientRect().top < innerHeight) this.draw(seconds);
  }
}

function showGrid(main, clips, notes) {
  const tiles = clips.map(playback => new Tile(playback));
  const longest = largest(clips.map(({ frames, frame_time }) => frames.at(-1) * frame_time));
  let [playing, seconds, before] = [!matchMedia("(prefers-reduced-motion: reduce)").matches, 0];
  const clock = element("output", { id: "clock" });
  const button = element("button", { id: "play", onclick: () => seek(seconds, !playing) });
  const slider = element("input", {
    id: "frame", type: "range", min: 0, max: longest, step: "any", ariaLabel: "Time",
    oninput: () => seek(Number(slider.value), false),
  });
  function seek(to, play) {
    [seconds, playing] = [to, play];
    button.textContent = playing ? "Pause" : "Play";
    slider.value = seconds;
    clock.textContent = `${seconds.toFixed(2)} s`;
    for (const tile of tiles) tile.seek(seconds);
  }
  function advance(now) {
    const next = seconds + (now - (before ?? now)) / 1000;
    before = now;
    if (playing) seek(next > longest ? 0 : next, true);
    requestAnimationFrame(advance);
  }
  document.title = "kinetok view";
  main.replaceChildren(div("controls", button, slider, clock), ...notes.map(text => div("warning", text)),
    note("Drag to orbit, scroll to zoom. Shorter clips repeat." +
      (clips.some(({ kind }) => kind === "skeleton") ? " A planted foot leaves a dot, and a sliding one a streak." : "")),
    div("tiles", tiles.map(tile => tile.node)));
  seek(0, playing);
  requestAnimationFrame(advance);
}
