// Takes attachments out of an original. This runs in a thread of its own, so that a large mail holds up no request.
import { bytesOf } from "../parsing/compose.ts";
import { unwrap } from "../parsing/containers.ts";
import { parseMail } from "../parsing/parse.ts";

export default async function filesAt(task: { original: Uint8Array; positions: number[]; withLogos: boolean }) {
  const mail = await unwrap(await parseMail(Buffer.from(task.original)));
  const files = mail.files.filter(({ isLogo }) => task.withLogos || !isLogo);
  return Promise.all(
    task.positions.map(async (position) => {
      const file = files[position];
      return file && !file.missing ? { name: file.name, type: file.type, bytes: await bytesOf(file) } : undefined;
    }),
  );
}
