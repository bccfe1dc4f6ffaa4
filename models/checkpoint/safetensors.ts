import { open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { PostbagError } from "../../core/errors.ts";

/** A tensor whose values are read only when asked for, so that a model never has to fit in memory. */
export interface Tensor {
  /** Outermost dimension first, as in PyTorch. */
  shape: number[];
  read(): Promise<Float32Array>;
}

interface HeaderEntry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const LENGTH_PREFIX_BYTES = 8;

async function readBytes(path: string, start: number, length: number): Promise<ArrayBuffer> {
  const file = await open(path);
  try {
    const bytes = new Uint8Array(length);
    const { bytesRead } = await file.read(bytes, 0, length, start);
    if (bytesRead < length) throw new PostbagError("invalid", `${path} is cut short. Delete it and fetch it again.`);
    return bytes.buffer;
  } finally {
    await file.close();
  }
}

function toFloat32(bytes: ArrayBuffer, dtype: string): Float32Array {
  if (dtype === "F32") return new Float32Array(bytes);
  if (dtype !== "BF16") {
    throw new PostbagError("invalid", `Weights of type ${dtype} cannot be converted. Use a GGUF file of this model.`);
  }
  // A bfloat16 is the upper half of a float32.
  return new Float32Array(new Uint32Array(new Uint16Array(bytes)).map((half) => half << 16).buffer);
}

/** Every tensor in a folder's safetensors files, by name. */
export async function readTensors(folder: string): Promise<Map<string, Tensor>> {
  const tensors = new Map<string, Tensor>();
  for (const file of (await readdir(folder)).filter((name) => name.endsWith(".safetensors"))) {
    const path = join(folder, file);
    const headerBytes = Number(new DataView(await readBytes(path, 0, LENGTH_PREFIX_BYTES)).getBigUint64(0, true));
    const { __metadata__: _, ...header }: Record<string, HeaderEntry> = JSON.parse(
      new TextDecoder().decode(await readBytes(path, LENGTH_PREFIX_BYTES, headerBytes)),
    );
    for (const [name, { dtype, shape, data_offsets }] of Object.entries(header)) {
      const [start, end] = data_offsets;
      const offset = LENGTH_PREFIX_BYTES + headerBytes + start;
      tensors.set(name, { shape, read: async () => toFloat32(await readBytes(path, offset, end - start), dtype) });
    }
  }
  return tensors;
}
