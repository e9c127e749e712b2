// Runs the codec for page.js, so that a long clip does not freeze the page.
import { Codec } from "./kinetok.js";

const loading = Codec.load();

const jobs = {
  open(codec, file, animation) {
    const animations = codec.animations(file);
    animation ??= animations[0] ?? "";
    const tokens = codec.encode(file, { animation });
    return { animations, animation, tokens, playback: codec._playback(file, animation), rate: codec.stepsPerSecond };
  },
  decode: (codec, tokens, options) => codec.decode(tokens, options),
};

onmessage = async ({ data: [job, ...values], ports: [reply] }) => {
  try {
    reply.postMessage({ value: jobs[job](await loading, ...values) });
  } catch (error) {
    reply.postMessage({ error: error.message });
  }
};
