// Settings as the text that a user reads and types.
import type { Attribute, Setting } from "../api";
import { isFormula } from "./formulas";

export function settingText(value: Setting | undefined): string {
  if (value === undefined) return "";
  if (!Array.isArray(value)) return typeof value === "string" ? value : JSON.stringify(value);
  const text = value.map((entry) => (isFormula(entry) ? entry.slice(1) : settingText(entry))).join(", ");
  return value.some(isFormula) ? `=${text}` : text;
}

/** Takes ".5", "+3", "1e-3" and "inf". */
export function parseNumber(text: string): number | string | undefined {
  if (/^(-?inf|nan)$/.test(text)) return text;
  // An integer that a double would round stays text, as the server sends it.
  if (/^-?[1-9]\d{15,18}$/.test(text) && !Number.isSafeInteger(Number(text))) return text;
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/** Takes "1, 2", "[1 2]", "3x3" and rows on lines of their own. */
function parseList(text: string): (number | string)[] | undefined {
  const parts = text.split(/[\s,;x×[\]]+/).filter(Boolean);
  const numbers = parts.map(parseNumber);
  return numbers.every((number) => number !== undefined) ? numbers : undefined;
}

/** Text that is neither a number nor one of the attribute's words is a formula, even without its "=". */
export function parseSetting(typed: string, { type, words }: Pick<Attribute, "type" | "words">): Setting {
  const text = typed.trim();
  if (text.startsWith("=") || words.includes(text) || ["text", "word", "element_type"].includes(type)) return text;
  if (type === "flag" && ["true", "false"].includes(text)) return text === "true";
  const list = parseList(text);
  const takesList = type === "integers" || type === "numbers";
  if (list && list.length > 1 && !takesList) throw new Error("Type one number, with a point for decimals, as in 0.5.");
  return parseNumber(text) ?? list ?? `=${text}`;
}

export function parseVariable(typed: string): Setting {
  const text = typed.trim();
  if (["true", "false"].includes(text)) return text === "true";
  const list = parseList(text);
  return parseNumber(text) ?? (list?.length ? list : text);
}

export const shapeText = (shape: (number | string)[] | undefined) => (shape?.length === 0 ? "[]" : shape?.join(", "));

/** Empty text is any shape, and "[]" is a single number's. */
export function parseShape(typed: string): (number | string)[] | undefined {
  if (!typed.trim()) return undefined;
  const inner = typed.trim().replace(/^\[(.*)\]$|^\(([^()]*)\)$/, "$1$2");
  const sizes = [""];
  let depth = 0;
  // A comma within brackets belongs to a formula.
  for (const letter of inner.replace(/×|(?<=\d)x(?=\d)|\sx\s|(?<=\w)\s+(?=\w)(?!x\s)/g, ",")) {
    depth += Number(letter === "(") - Number(letter === ")");
    if (letter === "," && depth === 0) sizes.push("");
    else sizes[sizes.length - 1] += letter;
  }
  return sizes
    .map((size) => size.trim())
    .filter(Boolean)
    .map((size) => {
      if (/^\d{1,15}$/.test(size)) return Number(size);
      if (parseNumber(size) !== undefined)
        throw new Error(`${size} is no size. Use a whole number, or a word such as batch.`);
      return /^(=.*|\w+|\?)$/.test(size) ? size : `=${size}`;
    });
}
