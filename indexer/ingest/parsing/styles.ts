// As much of CSS as decides whether a reader sees a text.

/** A step is a name compared, or a character of a style read. More of them for one mail would take seconds. */
const MAX_STEPS = 20_000_000;
const RELEVANT = /display|visib|opacity|font|color|background|height|width|decoration|indent|left|top|clip|scale|hide/i;
const SIMPLE_SELECTOR = /^(?:[\w-]+|\*)?(?:[.#][\w-]+)*$/;
/** The largest difference in red, green and blue, of 255, at which text cannot be told from its background. */
const MAX_INVISIBLE_CONTRAST = 12;
const MIN_LEGIBLE_PIXELS = 3;
const OFF_SCREEN_PIXELS = -500;
const PIXELS_PER_UNIT: Record<string, number> = { pt: 4 / 3, rem: 16, in: 96, cm: 38, mm: 3.8 };
const NAMED_COLOURS: Record<string, string> = { white: "#fff", black: "#000", snow: "#fffafa", windowtext: "#000" };

type Declarations = Record<string, string | undefined>;
export type Attributes = Record<string, string | undefined>;

/** How an element's text looks. */
export interface Look {
  /** Nothing inside it can show again. */
  isRemoved: boolean;
  isInvisible: boolean;
  isStruck: boolean;
  fontPixels: number;
  colour: string;
  /** Empty where it is a picture. */
  background: string;
}

export const PAGE_LOOK: Look = {
  isRemoved: false,
  isInvisible: false,
  isStruck: false,
  fontPixels: 16,
  colour: "#000",
  background: "#fff",
};

function declarationsIn(styles: string[]): Declarations {
  const [normal, important]: [Declarations, Declarations] = [{}, {}];
  for (const declaration of withoutComments(styles.join(";")).toLowerCase().split(";")) {
    const colon = declaration.indexOf(":");
    const [value = "", priority] = declaration.slice(colon + 1).split("!");
    if (colon > 0) (priority ? important : normal)[declaration.slice(0, colon).trim()] = value.trim();
  }
  return Object.assign(normal, important);
}

const withoutComments = (css: string): string => css.replace(/\/\*[\s\S]*?(?:\*\/|$)|<!--|-->/g, "");

/** NaN for a keyword, so that no comparison holds. */
function pixelsOf(length = "", fontPixels = 16): number {
  const unit = length.match(/^[-+\d.]+([a-z%]*)/)?.[1] ?? "";
  const scale = unit === "em" ? fontPixels : unit === "%" ? fontPixels / 100 : (PIXELS_PER_UNIT[unit] ?? 1);
  return Number.parseFloat(length) * scale;
}

function channelsOf(colour: string): number[] {
  const value = NAMED_COLOURS[colour] ?? colour;
  if (/^rgba?\([^%]*$/.test(value)) return (value.match(/[\d.]+/g) ?? []).map(Number);
  const digits = /^#[\da-f]{3,4}$/.test(value) ? value.replace(/\w/g, "$&$&") : value;
  const pairs = /^#?([\da-f]{2}){3,4}$/.test(digits) ? (digits.match(/\w\w/g) ?? []) : [];
  return pairs.map((pair, at) => Number.parseInt(pair, 16) / (at === 3 ? 255 : 1));
}

const isTransparent = (colour: string): boolean => colour === "transparent" || (channelsOf(colour)[3] ?? 1) < 0.05;

export function isSeen({ isRemoved, isInvisible, fontPixels, colour, background }: Look): boolean {
  if (isRemoved || isInvisible || fontPixels < MIN_LEGIBLE_PIXELS) return false;
  if (colour === PAGE_LOOK.colour && background === PAGE_LOOK.background) return true;
  if (colour === background || isTransparent(colour)) return false;
  const [ink, paper] = [channelsOf(colour), channelsOf(background)];
  return ![0, 1, 2].every((at) => Math.abs(Number(ink[at]) - Number(paper[at])) <= MAX_INVISIBLE_CONTRAST);
}

function removes(css: Declarations): boolean {
  const isClipped = /hidden|clip/.test(`${css.overflow} ${css["overflow-x"]} ${css["overflow-y"]}`);
  const sizes = [css.height, css["max-height"], css.width, css["max-width"]];
  const isPositioned = /absolute|fixed|relative/.test(css.position ?? "");
  const margins = [css["text-indent"], css["margin-left"], css["margin-top"]];
  const offsets = isPositioned ? [...margins, css.left, css.top] : margins;
  return (
    css.display === "none" ||
    Number.parseFloat(css.opacity ?? "") < 0.05 ||
    /^scale[xy]?\(0[,)]/.test(css.transform ?? "") ||
    /^rect\(([01](px)?[ ,]*){4}\)/.test(css.clip ?? "") ||
    (isClipped && sizes.some((size) => !size?.endsWith("%") && pixelsOf(size) <= 1)) ||
    offsets.some((offset) => pixelsOf(offset) <= OFF_SCREEN_PIXELS)
  );
}

function backgroundOf(css: Declarations, attributes: Attributes): string | undefined {
  if (attributes.background || /url|gradient/.test(`${css.background} ${css["background-image"]}`)) return "";
  const colour = css["background-color"] ?? css.background ?? attributes.bgcolor?.toLowerCase();
  return !colour || /^(none|inherit|initial|unset)$/.test(colour) || isTransparent(colour) ? undefined : colour;
}

/** `styles` are the declarations that apply to the element, the strongest last. */
export function lookOf(name: string, attributes: Attributes, styles: string[], parent: Look): Look {
  const css = styles.length ? declarationsIn(styles) : {};
  const fontSize = css["font-size"] ?? css.font?.match(/(?<![\w./])(?:[\d.]{1,9}(?:px|pt|r?em|%)|0(?![\d.]))/)?.[0];
  const fontPixels = fontSize ? pixelsOf(fontSize, parent.fontPixels) : parent.fontPixels;
  const ownColour = css.color ?? (name === "font" ? attributes.color?.toLowerCase() : undefined);
  return {
    isRemoved: parent.isRemoved || ("hidden" in attributes && !css.display) || (styles.length > 0 && removes(css)),
    isInvisible: css.visibility ? /hidden|collapse/.test(css.visibility) : parent.isInvisible,
    isStruck:
      parent.isStruck ||
      /^(s|strike|del)$/.test(name) ||
      !!(css["text-decoration"] ?? css["text-decoration-line"])?.includes("line-through"),
    fontPixels: Number.isNaN(fontPixels) ? PAGE_LOOK.fontPixels : fontPixels,
    colour: ownColour && ownColour !== "inherit" ? ownColour : parent.colour,
    background: backgroundOf(css, attributes) ?? parent.background,
  };
}

/** The names by which a selector can pick an element: "p", ".note", "#top". */
export const selectorNamesOf = (name: string, { id, class: classes }: Attributes): string[] => [
  name,
  ...(classes?.match(/\S+/g) ?? []).map((each) => `.${each}`),
  ...(id ? [`#${id}`] : []),
];

interface Rule {
  /** The names that the element must have, then those of each ancestor that the selector asks for, inside out. */
  steps: string[][];
  specificity: number;
  style: string;
}

/** The rules that always apply. Those for small screens or dark mode, and those with rarer selectors, are left out. */
function rulesIn(css: string): Rule[] {
  const rules: Rule[] = [];
  const preludes: string[] = [];
  for (const [, text = "", brace] of withoutComments(css).matchAll(/([^{}]*)([{}]|$)/g)) {
    if (brace === "{") preludes.push(text.slice(text.lastIndexOf(";") + 1).trim());
    const selectors = brace === "}" ? preludes.pop() : undefined;
    if (!selectors || !RELEVANT.test(text) || preludes.length > 1) continue;
    if (preludes[0] && !/^@media\s+(only\s+)?(all|screen)$/i.test(preludes[0])) continue;
    for (const selector of selectors.split(",")) {
      const compounds = selector.trim().split(/[\s>]+/);
      if (!compounds.every((compound) => compound && SIMPLE_SELECTOR.test(compound))) continue;
      const steps = compounds.map(
        (each) => each.replace(/^\w+/, (tag) => tag.toLowerCase()).match(/[.#]?[\w-]+/g) ?? [],
      );
      const specificity = steps
        .flat()
        .reduce((sum, [first]) => sum + (first === "#" ? 1e4 : first === "." ? 100 : 1), 0);
      rules.push({ steps: steps.reverse(), specificity, style: text });
    }
  }
  return rules.sort((a, b) => a.specificity - b.specificity);
}

/** Returns a function that gives the styles which a page's sheets set for the last of these nested elements. */
export function styleSheetOf(html: string): (path: { names: string[] }[]) => string[] {
  const sheets = [...html.matchAll(/<style\b[^<>]*>([\s\S]*?)(?:<\/style|$)/gi)];
  const rules = rulesIn(sheets.map(([, css]) => css).join("\n"));
  let left = MAX_STEPS;
  function spend(steps: number): void {
    left -= steps;
    if (left < 0) throw new Error("its HTML has more styles than the limit");
  }
  function matches({ steps }: Rule, path: { names: string[] }[]): boolean {
    let step = 0;
    for (let at = path.length - 1; at >= 0 && step < steps.length; at--) {
      spend((1 + (steps[step]?.length ?? 0)) * (path[at]?.names.length ?? 0));
      if (steps[step]?.every((name) => path[at]?.names.includes(name))) step++;
      else if (!step) return false;
    }
    return step === steps.length;
  }
  return (path) => {
    const styles = rules.filter((rule) => matches(rule, path)).map(({ style }) => style);
    for (const { length } of styles) spend(length);
    return styles;
  };
}
