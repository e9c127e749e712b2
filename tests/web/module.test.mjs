// Tests the ES module in the folder that KINETOK_SITE names.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";

const { Codec } = await import(`${process.env.KINETOK_SITE}/kinetok.js`);
const read = path => readFileSync(new URL(path, import.meta.url));
const sample = name => ({ name, bytes: read(`../released/shipped/${name}`) });
const codec = await Codec.load(read("../../models/humanoid_hands.safetensors"));

test("a clip gives the tokens that it gives on every other system", () => {
  for (const name of ["walk.bvh", "walk.glb"]) {
    const { ids, levels } = codec.encode(sample(name));
    const npy = sample(`${name}.npy`).bytes;
    assert.equal(levels, 16);
    assert.deepEqual(Buffer.from(ids.buffer), npy.subarray(npy.indexOf("\n") + 1));
  }
});

test("tokens decode onto a rig's own joints", () => {
  const rig = sample("walk.bvh");
  const joints = bytes => new TextDecoder().decode(bytes).match(/JOINT \S+/g);
  assert.deepEqual(joints(codec.decode(codec.encode(rig, { levels: 6 }), { rig, format: "bvh" })), joints(rig.bytes));
});

test("bad input throws an Error that names the file, and the codec goes on", async () => {
  assert.throws(() => codec.encode({ name: "d\u00e9j\u00e0.bvh", bytes: new Uint8Array(9) }), /d\u00e9j\u00e0\.bvh/);
  assert.throws(() => codec.decode({ ids: [1024], levels: 1 }), /1024/);
  await assert.rejects(Codec.load(new Uint8Array(9)), Error);
  assert.equal(codec.animations(sample("walk.glb")).length, 1);
});

test("live poses come back", () => {
  const limb = (side, x) => [[`${side}UpLeg`, "Hips", 0.1 * x, 0.9], [`${side}Leg`, `${side}UpLeg`, 0.1 * x, 0.5],
    [`${side}Foot`, `${side}Leg`, 0.1 * x, 0.08], [`${side}Arm`, "Chest", 0.2 * x, 1.4],
    [`${side}ForeArm`, `${side}Arm`, 0.45 * x, 1.4], [`${side}Hand`, `${side}ForeArm`, 0.7 * x, 1.4]];
  const joints = [["Hips", "", 0, 0.95], ["Spine", "Hips", 0, 1.1], ["Chest", "Spine", 0, 1.3], ["Head", "Chest", 0, 1.55],
    ...limb("Left", 1), ...limb("Right", -1)];
  const names = joints.map(([name]) => name);
  const rig = {
    names,
    parents: joints.map(([, parent]) => names.indexOf(parent)),
    bindPose: joints.flatMap(([, , x, y]) => [x, y, 0, 0, 0, 0, 1]),
  };
  const [encoder, decoder] = [codec.encoder(rig, { levels: 6 }), codec.decoder(rig, { levels: 6 })];
  const rotations = joints.flatMap(() => [0, 0, 0, 1]);
  const ids = [];
  for (let frame = 0; frame < 60; ++frame) ids.push(...encoder.push(rotations, [0, 0.95, frame / 100]));
  assert.throws(() => encoder.push([], [0, 0, 0]), Error);
  ids.push(...encoder.flush());
  const places = [...decoder.push(ids).rootPositions, ...decoder.flush().rootPositions];
  assert.equal(places.length, 60 * 3);
  assert.ok(Math.hypot(places.at(-3), places.at(-2) - 0.95, places.at(-1) - 0.59) < 0.1);
  for (const stream of [encoder, decoder]) stream.free();
});
