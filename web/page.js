// The page: takes a file, and shows its tokens and its round trip in the report's `Player`.

const worker = new Worker("worker.js", { type: "module" });
const control = id => document.getElementById(id);
let shown; // the file on the page, with what the worker made of it
let player;
let openings = 0;

function ask(...message) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(message, [port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) => data.error === undefined ? resolve(data.value) : reject(new Error(data.error));
  });
}

function say(textContent, className = "") {
  Object.assign(control("status"), { textContent, className });
}

async function reporting(text, work) {
  say(text);
  try {
    await work();
    say("");
  } catch (error) {
    say(error.message, "warning");
  }
}

function showRate() {
  const levels = control("levels").valueAsNumber;
  control("rate").textContent = `${levels * shown.rate} tokens a second`;
  player.version.selectedIndex = levels - 1;
  player.compare();
}

async function open(file, animation) {
  const opening = ++openings;
  const opened = await ask("open", file, animation);
  if (opening !== openings) return;
  const { animations, tokens, playback } = shown = { file, ...opened };
  control("animation").replaceChildren(...animations.map(name => new Option(name, name, false, name === shown.animation)));
  control("animation").hidden = animations.length < 2;
  control("levels").max = tokens.levels;
  if (!player) control("levels").value = Math.ceil(tokens.levels / 2);
  control("warnings").replaceChildren(...tokens.warnings.map(note));
  player?.setPlaying(false);
  player = new Player({ clips: [{ rank: 1, name: file.name, error: 0, playback }] });
  player.version.closest(".controls").hidden = true;
  player.apart.checked = true;
  control("player").replaceChildren(player.node);
  control("settings").hidden = false;
  showRate();
}

function take(file) {
  if (file) reporting(`Encoding ${file.name}`, async () => open({ name: file.name, bytes: await file.arrayBuffer() }));
}

async function download(format) {
  const { file, tokens } = shown;
  const levels = control("levels").valueAsNumber;
  const steps = range(tokens.ids.length / tokens.levels)
    .map(step => [...tokens.ids.subarray(step * tokens.levels, step * tokens.levels + levels)]);
  const contents = format === "json" ? JSON.stringify(steps) :
                                       await ask("decode", { ids: steps.flat(), levels }, { rig: file, format });
  const href = URL.createObjectURL(new Blob([contents]));
  const name = `${file.name.replace(/\.[^.]*$/, "")}_${levels * shown.rate}_tokens.${format}`;
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

worker.onerror = () => say("The codec did not load. The page needs a web server, and a browser with WebAssembly.", "warning");
control("file").onchange = event => take(event.target.files[0]);
control("animation").onchange = event => reporting("Encoding", () => open(shown.file, event.target.value));
control("levels").oninput = showRate;
for (const format of ["glb", "bvh", "json"]) control(format).onclick = () => reporting("Decoding", () => download(format));
addEventListener("dragover", event => event.preventDefault());
addEventListener("drop", event => {
  event.preventDefault();
  take(event.dataTransfer.files[0]);
});
