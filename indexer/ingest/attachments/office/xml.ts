// The XML parts of an Office or OpenDocument file. Names are without their prefixes, which a writer is free to choose.
import { Parser } from "htmlparser2";
import { membersOfZip } from "../../sources/members.ts";

export interface Element {
  name: string;
  attributes: Record<string, string | undefined>;
  children: (Element | string)[];
}

const MAX_DEPTH = 500;
/** This many fit in the thread's heap, and hold more text than is kept. */
const MAX_ELEMENTS = 1_000_000;
const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

async function parseXml(chunks: AsyncIterable<Buffer>, budget: { elements: number }): Promise<Element> {
  const document: Element = { name: "", attributes: {}, children: [] };
  const open = [document];
  const handlers = {
    onopentag(name: string, given: Record<string, string>) {
      if (--budget.elements < 0) throw new Error(`it has more than the limit of ${MAX_ELEMENTS} XML elements`);
      const attributes = Object.fromEntries(Object.entries(given).map(([key, value]) => [localName(key), value]));
      const element = { name: localName(name), attributes, children: [] };
      open.at(-1)?.children.push(element);
      if (open.push(element) > MAX_DEPTH) throw new Error(`nested more deeply than the limit of ${MAX_DEPTH}`);
    },
    ontext: (text: string) => open.at(-1)?.children.push(text),
    onclosetag: () => open.pop(),
  };
  const [parser, decoder] = [new Parser(handlers, { xmlMode: true }), new TextDecoder()];
  for await (const chunk of chunks) parser.write(decoder.decode(chunk, { stream: true }));
  parser.end();
  return elementsIn(document)[0] ?? document;
}

/** The root element of each part whose path matches, by that path. */
export async function readParts(bytes: Buffer, paths: RegExp): Promise<Map<string, Element>> {
  const [parts, budget] = [new Map<string, Element>(), { elements: MAX_ELEMENTS }];
  for await (const { path, open } of membersOfZip(bytes))
    if (paths.test(path)) parts.set(path, await parseXml(await open(), budget));
  return parts;
}

export const elementsIn = (parent: Element | undefined, name?: string): Element[] =>
  parent?.children.filter((child): child is Element => typeof child !== "string" && (!name || child.name === name)) ??
  [];

/** The element that these names lead to. */
export const childOf = (parent: Element | undefined, ...names: string[]): Element | undefined =>
  names.reduce((at, name) => elementsIn(at, name)[0], parent);

/** The outermost elements of these names, at any depth. */
export const findAll = (parent: Element | undefined, ...names: string[]): Element[] =>
  elementsIn(parent).flatMap((child) => (names.includes(child.name) ? [child] : findAll(child, ...names)));

export const plainText = (node: Element | string | undefined): string =>
  typeof node === "string" ? node : (node?.children.map(plainText).join("") ?? "");

export const byAttribute = (elements: Element[], key: string): Map<string | undefined, Element> =>
  new Map(elements.map((element) => [element.attributes[key], element]));
