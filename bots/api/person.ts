import { EventSourceParserStream } from "eventsource-parser/stream";
import type { z } from "zod";
import type { Destination } from "../../core/assistant-schemas.ts";
import { OwnAnswer, type PlatformName, UserSummary } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { Answer, type AskRequest, ChatLink, Claim, Problem, Step } from "../../core/schemas.ts";
import type { Sender } from "../platform.ts";
import { type ApiAddress, ApiDown, Connection, errorOf, path, QUICK_CALL_MS } from "./connection.ts";

/** The API waits up to 20 seconds for a brief's summary, whatever its deadline. */
const MIN_SLOW_CALL_MS = 40_000;

/** The API, on behalf of one person. */
export class PersonApi extends Connection {
  private summary: Promise<UserSummary> | undefined;

  constructor(
    address: ApiAddress,
    private readonly platform: PlatformName,
    private readonly sender: Sender,
  ) {
    super(address, sender.address ?? `${platform}:${sender.account}`);
  }

  /** Read once, since this object lives for one job. */
  me(): Promise<UserSummary> {
    this.summary ??= this.read(UserSummary, "GET /v1/me");
    return this.summary;
  }

  async ask(request: AskRequest, onStep: (step: Step) => void): Promise<Answer> {
    const timeoutMs = this.address.deadlineSeconds * 1000 + QUICK_CALL_MS;
    const { body } = await this.send("POST /v1/ask", request, { accept: "text/event-stream", timeoutMs });
    try {
      const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()) ?? [];
      for await (const { event, data } of events) {
        if (event === "answer") return Answer.parse(JSON.parse(data));
        if (event === "problem") throw errorOf(Problem.parse(JSON.parse(data)));
        onStep(Step.parse(JSON.parse(data)));
      }
      throw new Error("it stopped in the middle of an answer");
    } catch (error) {
      throw error instanceof PostbagError ? error : new ApiDown(error);
    }
  }

  /** Fails once the person has lost a mailbox that the answer came from. */
  answer(id: string): Promise<OwnAnswer> {
    return this.read(OwnAnswer, path`GET /v1/answers/${id}`).catch(noLongerYours("answer"));
  }

  /** For a request that runs a search and the model, and so gets as long as a question. */
  async readSlowly<Output>(schema: z.ZodType<Output>, request: string): Promise<Output> {
    const timeoutMs = Math.max(MIN_SLOW_CALL_MS, this.address.deadlineSeconds * 1000);
    return schema.parse(await (await this.send(request, undefined, { timeoutMs })).json());
  }

  /** The time zone that the person has chosen, or else the one that the platform knows. */
  async timeZone(): Promise<string | undefined> {
    return (await this.me()).timeZone ?? this.sender.timeZone;
  }

  /** Where their briefs and matches go, if they set those up here. */
  async destination(): Promise<Destination> {
    return { platform: this.platform, timeZone: await this.timeZone() };
  }

  /** Returns true only the first time that this person claims this key. */
  async claim(key: string): Promise<boolean> {
    return (await this.read(Claim, path`POST /v1/chat/${key}`)).claimed;
  }

  async link([key, ...also]: [string, ...string[]], answerId: string): Promise<void> {
    await this.send(path`PUT /v1/chat/${key}`, { answerId, also });
  }

  async linkedAnswer(key: string, withinSeconds?: number): Promise<string | undefined> {
    const query = withinSeconds ? `?withinSeconds=${withinSeconds}` : "";
    return (await this.read(ChatLink, path`GET /v1/chat/${key}` + query)).answerId ?? undefined;
  }
}

export const noLongerYours =
  (what: string) =>
  (error: unknown): never => {
    if (!(error instanceof PostbagError && error.code === "not_found")) throw error;
    throw new PostbagError("not_found", `That ${what} is not one that you can see, or it has been deleted.`);
  };
