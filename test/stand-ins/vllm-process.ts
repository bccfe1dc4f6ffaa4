// The vLLM stand-in as a process that can be killed. Usage: PORT MS_PER_REPLY
import { setTimeout as sleep } from "node:timers/promises";
import { improvingPolicy } from "../support/depots.ts";
import { startVllm } from "./vllm.ts";

const [port, ms] = process.argv.slice(2).map(Number);
const { replicas } = await startVllm((request) => sleep(ms, improvingPolicy(request)), 1);
replicas[0].app.listen(port, "127.0.0.1");
