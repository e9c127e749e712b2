// kinetok for browsers and Node.js. A call that fails throws an Error that names the cause.

/** A BVH, GLB, FBX, VRM or VRMA file. The name's extension gives the format. */
export interface MotionFile {
  name: string;
  bytes: Uint8Array | ArrayBuffer;
}

export interface Tokens {
  /** [steps, levels], row by row. Any first levels decode by themselves. */
  ids: ArrayLike<number>;
  levels: number;
}

/** A humanoid rig in right-handed coordinates, in any unit and with any axis up. A quaternion is x, y, z, w. */
export interface Rig {
  names: string[];
  /** -1 for none. A parent comes before its children. */
  parents: ArrayLike<number>;
  /** [joints, 7]: each joint's position and quaternion in the world, standing in a T or an A on a floor at 0. */
  bindPose: ArrayLike<number>;
  /** Corrects the match of joints, as { left_wrist: "LeftHand" }. */
  jointMap?: Record<string, string>;
}

export interface StreamOptions {
  /** The tokens in a step. By default all of the model's. */
  levels?: number;
  /** Poses a second. By default the model's rate. */
  fps?: number;
}

export interface Poses {
  frames: number;
  /** [frames, joints, 4], relative to parents. */
  rotations: Float32Array;
  /** [frames, 3]: the pelvis in the world. A clip starts at the origin. */
  rootPositions: Float32Array;
  /** [frames, joints, 3], relative to parents. Only a rig with IK joints needs these in place of `rootPositions`. */
  translations: Float32Array;
}

export interface Encoder {
  /** Takes one pose, [joints, 4] relative to parents and the pelvis in the world. Gives the ids of completed steps. */
  push(rotations: ArrayLike<number>, rootPosition: ArrayLike<number>): Int32Array;
  /** Ends the clip, and gives its last steps. */
  flush(): Int32Array;
  free(): void;
}

export interface Decoder {
  /** Takes whole steps, and gives the poses that they complete. */
  push(ids: ArrayLike<number>): Poses;
  /** Ends the clip, and gives its last poses. */
  flush(): Poses;
  free(): void;
}

export class Codec {
  private constructor();
  /** Opens a humanoid's model file from its address or its bytes. By default, `humanoid` from beside this module. */
  static load(model?: URL | string | Uint8Array | ArrayBuffer): Promise<Codec>;

  /** The size of each level's vocabulary. */
  readonly codes: number[];
  readonly fps: number;
  readonly stepsPerSecond: number;
  /** From pushing a pose into an encoder until a decoder gives it back. */
  readonly latencySeconds: number;

  /** The names of a file's animations. A BVH file has none. */
  animations(file: MotionFile): string[];
  /** `animation` is needed only for a file that has several. */
  encode(file: MotionFile, options?: { levels?: number; animation?: string }):
    { ids: Int32Array; levels: number; warnings: string[] };
  /** Gives a file of the motion on `rig`, or else on the standard body. A GLB keeps a GLB's or a VRM's character. */
  decode(tokens: Tokens, options?: { rig?: MotionFile; format?: "glb" | "bvh" | "vrma" }): Uint8Array;

  encoder(rig: Rig, options?: StreamOptions): Encoder;
  decoder(rig: Rig, options?: StreamOptions): Decoder;
  /** Gives back the model's memory. Its encoders and decoders keep working. */
  free(): void;
}
