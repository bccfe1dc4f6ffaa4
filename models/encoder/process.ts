// Runs ONNX models in a process of the encoders' pool.
import { constants, setPriority } from "node:os";
import { InferenceSession, Tensor } from "onnxruntime-node";

export interface Inference {
  path: string;
  /** One sequence for each of the model's inputs, by name. Without them the model is only loaded. */
  inputs?: Record<string, number[]>;
}

if (process.env.ENCODER_PRIORITY === "low") setPriority(constants.priority.PRIORITY_LOW);
// The pool's owner may have been killed.
process.on("disconnect", () => process.exit());

const sessions = new Map<string, Promise<InferenceSession>>();

const row = (values: number[]): Tensor => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);

export default async function infer({ path, inputs }: Inference): Promise<number[]> {
  // With more threads, this runtime spins while it waits, and a busy machine makes it several times slower.
  const session = sessions.get(path) ?? InferenceSession.create(path, { intraOpNumThreads: 1 });
  sessions.set(path, session);
  if (!inputs) return session.then(() => []);
  const feeds = Object.fromEntries(Object.entries(inputs).map(([name, values]) => [name, row(values)]));
  return Object.values(await (await session).run(feeds)).flatMap(({ data }) => [...(data as Float32Array)]);
}
