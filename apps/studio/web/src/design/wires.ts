// What reads what, and the order that follows from it.
import { allNames, blocksOf, type Graph, type Item, type Node, type Setting } from "./draft";

/** Where a wire ends: a node's input by number, one of its attributes by name, or an output's port 0. */
export interface Socket extends Item {
  port: number | string;
}

export interface Wire {
  /** As a design writes it: "id" or "id:port". */
  from: string;
  to: Socket;
}

export const isWired = (setting: Setting | undefined): setting is { from: string } =>
  typeof setting === "object" && "from" in setting;

/** An id may itself hold a colon, so the whole text is tried first. */
export function splitSource(from: string, names: ReadonlySet<string>): { name: string; port: string } {
  const colon = from.lastIndexOf(":");
  if (names.has(from) || colon < 0) return { name: from, port: "" };
  return { name: from.slice(0, colon), port: from.slice(colon + 1) };
}

export function wiresInto(node: Node): Wire[] {
  const wire = (from: string, port: Socket["port"]): Wire[] =>
    from ? [{ from, to: { kind: "node", name: node.id, port } }] : [];
  return [
    ...node.inputs.flatMap(wire),
    ...Object.entries(node.attributes).flatMap(([name, value]) => (isWired(value) ? wire(value.from, name) : [])),
  ];
}

export function wiresOf(graph: Graph): Wire[] {
  const last = graph.outputs.map(({ name, from }): Wire => ({ from, to: { kind: "output", name, port: 0 } }));
  return [...graph.nodes.flatMap(wiresInto), ...last.filter(({ from }) => from)];
}

/** What a node's bodies read, at any depth. */
export function bodySources(node: Node): string[] {
  return (node.bodies ?? []).flatMap(blocksOf).flatMap((body) => wiresOf(body).map(({ from }) => from));
}

/** An empty `from` cuts the wire. */
export function plug(node: Node, port: Socket["port"], from: string) {
  if (typeof port === "string") {
    if (from) node.attributes[port] = { from };
    else delete node.attributes[port];
    return;
  }
  while (node.inputs.length < port) node.inputs.push("");
  node.inputs[port] = from;
  while (node.inputs.at(-1) === "") node.inputs.pop();
}

/** Rewrites the start of every wire in the graph and its bodies. */
export function rewire(graph: Graph, change: (from: string) => string) {
  for (const block of blocksOf(graph)) {
    for (const node of block.nodes) {
      for (const { from, to } of wiresInto(node)) if (change(from) !== from) plug(node, to.port, change(from));
    }
    for (const output of block.outputs) output.from = output.from && change(output.from);
  }
}

/** For `rewire`: follows items that have new names. */
export function renaming(renamed: ReadonlyMap<string, string>, names: ReadonlySet<string>) {
  return (from: string) => {
    const { name, port } = splitSource(from, names);
    return renamed.has(name) ? renamed.get(name) + (port && `:${port}`) : from;
  };
}

/** The names that a node depends on directly. */
function needsOf(node: Node, names: ReadonlySet<string>): string[] {
  return [...wiresInto(node).map(({ from }) => from), ...bodySources(node)].map(
    (from) => splitSource(from, names).name,
  );
}

/** The block's nodes, each after those that it reads and otherwise as they were. */
export function inDependencyOrder(block: Graph, names: ReadonlySet<string>): Node[] {
  const byId = new Map(block.nodes.map((node) => [node.id, node]));
  const seen = new Set<Node>();
  const order: Node[] = [];
  const visit = (node?: Node) => {
    if (!node || seen.has(node)) return;
    seen.add(node);
    for (const name of needsOf(node, names)) visit(byId.get(name));
    order.push(node);
  };
  block.nodes.forEach((node) => visit(node));
  return order;
}

/** These names, and those of the block's nodes that depend on any of them. */
export function downstream(block: Graph, starts: string[], names = allNames(block)): Set<string> {
  const reached = new Set(starts);
  for (const node of inDependencyOrder(block, names)) {
    if (needsOf(node, names).some((name) => reached.has(name))) reached.add(node.id);
  }
  return reached;
}

export function isSameWire(one: Wire, other: Wire): boolean {
  return one.from === other.from && (["kind", "name", "port"] as const).every((key) => one.to[key] === other.to[key]);
}
