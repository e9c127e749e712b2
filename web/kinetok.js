// kinetok for browsers and Node.js. kinetok.d.ts documents it.
import createModule from "./kinetok_wasm.js";

let loading;
let folders = 0;

function valueOf({ value, error }) {
  if (error !== undefined) throw new Error(error);
  return value;
}

// Runs `work` in a new folder of the module's file system, with the name that each file has there.
function withFiles({ FS }, files, work) {
  const folder = `/tmp/${++folders}`;
  FS.mkdir(folder);
  FS.chdir(folder);
  try {
    return work(...files.map(({ name, bytes }) => {
      const own = name.replaceAll(/[/\\]/g, "_");
      FS.writeFile(own, bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes);
      return own;
    }));
  } finally {
    FS.chdir("/");
    for (const name of FS.readdir(folder).filter(name => name !== "." && name !== "..")) FS.unlink(`${folder}/${name}`);
    FS.rmdir(folder);
  }
}

class Stream {
  #native;

  constructor(native) { this.#native = native; }
  push(...values) { return valueOf(this.#native.push(...values)); }
  flush() { return valueOf(this.#native.flush()); }
  free() { this.#native.delete(); }
}

export class Codec {
  #module;
  #native;

  static async load(model = new URL("humanoid.safetensors", import.meta.url)) {
    loading ??= createModule();
    if (model instanceof URL || typeof model === "string") {
      const response = await fetch(model);
      if (!response.ok) throw new Error(`${model}: the server answered ${response.status}`);
      model = await response.arrayBuffer();
    }
    const module = await loading;
    return new Codec(module, valueOf(module.openCodec(model)));
  }

  constructor(module, native) {
    this.#module = module;
    this.#native = native;
    Object.assign(this, JSON.parse(native.describe()));
  }

  animations(file) {
    return withFiles(this.#module, [file], path => valueOf(this.#module.animations(path)));
  }

  encode(file, { levels = 0, animation = "" } = {}) {
    return withFiles(this.#module, [file], path => valueOf(this.#native.encode(path, animation, levels)));
  }

  decode({ ids, levels }, { rig, format = "glb" } = {}) {
    return withFiles(this.#module, rig ? [rig] : [], (path = "") => {
      const output = `${path.startsWith("decoded.") ? "motion" : "decoded"}.${format}`;
      valueOf(this.#native.decode(ids, levels, path, output));
      return this.#module.FS.readFile(output);
    });
  }

  encoder(rig, options) { return this.#stream("encoder", rig, options); }
  decoder(rig, options) { return this.#stream("decoder", rig, options); }
  free() { this.#native.delete(); }

  // What the page plays. It is no part of the interface.
  _playback(file, animation) {
    return withFiles(this.#module, [file], path => JSON.parse(valueOf(this.#native.playback(path, animation))));
  }

  #stream(kind, rig, { levels = 0, fps = 0 } = {}) {
    const jointMap = JSON.stringify(rig.jointMap ?? {});
    return new Stream(valueOf(this.#native[kind]({ ...rig, jointMap }, levels, fps)));
  }
}
