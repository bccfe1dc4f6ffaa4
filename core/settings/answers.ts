import * as z from "zod";
import { share, whole } from "./values.ts";

export const MAX_DEADLINE_SECONDS = 3600;

export const ANSWER_SETTINGS = {
  POSTBAG_RERANKER: z.string().default("cross-encoder/ms-marco-MiniLM-L6-v2"),
  POSTBAG_EMBEDDER: z.string().default("intfloat/e5-small-v2"),
  POSTBAG_SHOWN_MAILS: whole(1, 50).optional(),
  POSTBAG_EVIDENCE_TOKENS: whole(100, 100_000).optional(),
  POSTBAG_ANSWER_WORDS: whole(5, 1000).optional(),
  POSTBAG_MAX_SOURCES: whole(1, 20).optional(),
  POSTBAG_MIN_CONFIDENCE: share.default(0.5),
  POSTBAG_MAX_TURNS: whole(1, 20).optional(),
  POSTBAG_DEADLINE_SECONDS: whole(1, MAX_DEADLINE_SECONDS).default(120),
};
