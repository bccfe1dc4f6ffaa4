import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { extract } from "tar-stream";
import xz from "xz-decompress";
import yauzl from "yauzl";
import { decodeText } from "../parsing/charsets.ts";
import type { Entry } from "./source.ts";

export interface Member {
  /** With slashes. Empty for the content of a .gz or .xz, which has no name. */
  path: string;
  size: number | undefined;
  open(): Promise<AsyncIterable<Buffer>>;
}

type Packed = Pick<Entry, "bytes" | "localPath">;

export interface Packing {
  recognises(head: string): boolean;
  members(packed: Packed): AsyncIterable<Member>;
}

const UNICODE_PATH = 0x7075;
const UTF8_FLAG = 0x800;

async function* zipMembers(file: yauzl.ZipFile): AsyncGenerator<Member> {
  for await (const entry of file.eachEntry()) {
    const { fileNameRaw, generalPurposeBitFlag: flags, extraFields } = entry;
    // macOS writes UTF-8 without saying so, and Windows the code page of the machine.
    const isNamed = flags & UTF8_FLAG || extraFields.some(({ id }) => id === UNICODE_PATH);
    const path = isNamed
      ? yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false)
      : decodeText(fileNameRaw).replaceAll("\\", "/");
    let stream: Readable | undefined;
    async function open(): Promise<Readable> {
      if (entry.isEncrypted()) throw new Error("protected by a password; unpack it first");
      stream = await file.openReadStreamPromise(entry);
      return stream;
    }
    try {
      if (!path.endsWith("/")) yield { path, size: entry.uncompressedSize, open };
    } finally {
      // A member that was not read to its end would keep the file open.
      stream?.on("error", () => undefined).destroy();
    }
  }
}

/** `from` is a path, or the zip itself. */
export async function* membersOfZip(from: string | Buffer): AsyncGenerator<Member> {
  const options = { autoClose: false, decodeStrings: false };
  const file = await (typeof from === "string"
    ? yauzl.openPromise(from, options)
    : yauzl.fromBufferPromise(from, options));
  try {
    yield* zipMembers(file);
  } finally {
    if (typeof from === "string") file.close();
  }
}

export const zip: Packing = {
  recognises: (head) => head.startsWith("PK\x03\x04") || head.startsWith("PK\x05\x06"),
  async *members({ localPath }) {
    yield* membersOfZip(await localPath());
  },
};

const tar: Packing = {
  recognises: (head) => head.startsWith("ustar", 257),
  async *members({ bytes }) {
    const [input, files] = [Readable.from(bytes()), extract()];
    let current: { destroy(error: Error): void } | undefined;
    input.on("error", (error) => {
      current?.destroy(error);
      files.destroy(error);
    });
    input.pipe(files.on("error", () => undefined));
    try {
      for await (const file of files) {
        current = file;
        const { name: path, type, size } = file.header;
        const chunks = file[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
        // This iterator has no `return`, so that a reader that stops early does not end the whole archive.
        const rest = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
        if (type === "file") yield { path, size, open: async () => rest };
        for await (const _ of rest);
      }
    } finally {
      input.destroy();
    }
  },
};

const compression = (magic: string, unpack: (input: Readable) => AsyncIterable<Buffer>): Packing => ({
  recognises: (head) => head.startsWith(magic),
  async *members({ bytes }) {
    const input = Readable.from(bytes());
    try {
      yield { path: "", size: undefined, open: async () => unpack(input) };
    } finally {
      input.destroy();
    }
  },
});

const gzip = compression("\x1f\x8b", (input) =>
  pipeline(input, createGunzip({ chunkSize: 64 * 1024 }), () => undefined),
);
const lzma = compression("\xfd7zXZ\0", async function* (input) {
  for await (const chunk of new xz.XzReadableStream(Readable.toWeb(input))) yield Buffer.from(chunk);
});

export const PACKINGS = [zip, tar, gzip, lzma];
