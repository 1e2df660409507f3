// What the catalogue says about a node: its entry, its attributes under their proper names, and its ports.
import type { Attribute, Catalogue, Operator, Port } from "../api";
import type { Node } from "./draft";
import { isWired, type Socket } from "./wires";

/** The form in which the engine compares names. */
export const folded = (name: string) => name.toLowerCase().replace(/[ _]/g, "");

const indexes = new WeakMap<Catalogue, Map<string, Operator>>();

export function findOperator(catalogue: Catalogue | undefined, name: string): Operator | undefined {
  if (!catalogue) return undefined;
  if (!indexes.has(catalogue)) {
    const named = (entry: Operator) => [entry.name, ...entry.aliases].map((name) => [folded(name), entry] as const);
    indexes.set(catalogue, new Map(catalogue.operators.flatMap(named)));
  }
  return indexes.get(catalogue)?.get(folded(name));
}

/** The key that these settings use for the attribute, which may be an alias. */
export function keyOf(attribute: Attribute, settings: object): string {
  const spellings = [attribute.name, ...attribute.aliases].map(folded);
  return Object.keys(settings).find((key) => spellings.includes(folded(key))) ?? attribute.name;
}

/** `port` is what follows the colon of "id:port". */
export function resultNumber(operator: Operator | undefined, port: string): number {
  if (/^\d*$/.test(port)) return Number(port);
  return Math.max(0, operator?.outputs.findIndex(({ name }) => name === port) ?? 0);
}

export const sourceText = (name: string, result: number) => (result === 0 ? name : `${name}:${result}`);

export interface BoxPort {
  port: Socket["port"];
  label: string;
  /** It has no wire and needs none. */
  spare: boolean;
}

const repeats = (port?: Port) => port?.count === "any" || port?.count === "one_or_more";

/** The declared ports. A last one that repeats is counted out to `used`, with one more to spare. */
function listPorts(declared: Port[], used: number, isTaken: (port: number) => boolean): BoxPort[] {
  const last = declared.at(-1);
  const least = declared.length - (last?.count === "any" ? 1 : 0);
  const count = repeats(last) ? Math.max(least, used) + 1 : Math.max(declared.length, used);
  return Array.from({ length: count }, (_, port) => {
    const entry = declared[port] ?? (repeats(last) ? last : undefined);
    const isNeeded = port < declared.length && (entry?.count === "one" || entry?.count === "one_or_more");
    const label = repeats(entry) ? `${entry?.name} ${port - declared.length + 2}` : (entry?.name ?? `port ${port}`);
    return { port, label, spare: !isNeeded && !isTaken(port) && !(port === 0 && repeats(last)) };
  });
}

const unknownPorts: Port[] = [{ name: "value", count: "any" }];

export function inputPorts(node: Node, operator: Operator | undefined): BoxPort[] {
  const wired = Object.keys(node.attributes).filter((name) => isWired(node.attributes[name]));
  return [
    ...listPorts(operator?.inputs ?? unknownPorts, node.inputs.length, (port) => Boolean(node.inputs[port])),
    ...wired.map((name) => ({ port: name, label: name, spare: false })),
  ];
}

/** More than a box has room for. It keeps a wire from "id:999999" from making as many ports. */
const mostResults = 64;

/** `read` holds the numbers of the results that something reads. */
export function resultPorts(node: Node, operator: Operator | undefined, read: ReadonlySet<number>): BoxPort[] {
  const { num_outputs: parts, split } = node.attributes;
  const known = node.bodies?.[0]?.outputs.length ?? (Array.isArray(split) ? split.length : Number(parts) || 0);
  const used = Math.min(mostResults, Math.max(known, ...[...read].map((port) => port + 1)));
  const ports = listPorts(operator?.outputs ?? unknownPorts, used, (port) => port < known || read.has(port));
  return known > 0 && used === known ? ports.slice(0, known) : ports;
}
