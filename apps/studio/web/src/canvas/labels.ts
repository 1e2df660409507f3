// The short texts on boxes and wires.
import type { Operator, PortType, Setting } from "../api";
import type { Input, Node } from "../design/draft";
import { settingText } from "../design/settings";
import { isWired } from "../design/wires";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** 1234567 as "1.23M". A billion is "G", as FLOPs are counted. */
export const shortCount = (count: number) => compact.format(count).replace("B", "G");

export const plural = (count: number, noun: string) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const sizesText = (shape: (number | string)[]) => shape.join("×") || "scalar";

export const shortType = (type: string) =>
  type
    .replace(/^float/, "f")
    .replace(/^int/, "i")
    .replace(/^uint/, "u");

export const typeText = (port: PortType | null | undefined) => (port ? `${sizesText(port.shape)} ${port.type}` : "");

/** A file's float32 settings arrive with 17 digits. */
function briefly(value: Setting): string {
  const rounded = (entry: unknown) =>
    typeof entry === "number" && !Number.isInteger(entry) ? Number(entry.toPrecision(4)) : entry;
  return [value].flat().slice(0, 8).map(rounded).join(", ").replaceAll("=", "");
}

/** Its first settings that are not the defaults, as in "channels 16, kernel 3". */
export function nodeSummary(node: Node, operator: Operator | undefined): string {
  const order = (name: string) => (operator?.attributes.findIndex((known) => known.name === name) ?? 0) >>> 0;
  return Object.entries(node.attributes)
    .sort(([one], [other]) => order(one) - order(other))
    .flatMap(([name, value]) => {
      const fallback = operator?.attributes.find((known) => known.name === name)?.default;
      if (isWired(value) || typeof value === "boolean" || briefly(value) === briefly(fallback ?? "")) return [];
      const text = briefly(value);
      return [`${name} ${name === "kernel" ? text.replaceAll(", ", "×") : text}`];
    })
    .slice(0, 2)
    .join(", ");
}

export function inputSummary({ buffer, source }: Input): string {
  if (buffer) return `buffer ${buffer}`;
  if (source?.kind === "file") return settingText(source.path) || "file";
  return source ? (sourceTitles[source.kind]?.toLowerCase() ?? source.kind) : "";
}

export const sourceTitles: Record<string, string> = {
  file: "File",
  constant: "Typed values",
  sequence: "Sequence",
  uniform: "Random, uniform",
  normal: "Random, normal",
};
