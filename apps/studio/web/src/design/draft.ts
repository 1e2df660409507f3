// A design as the editor holds it: a .weft file's JSON, with the lists that a file may leave out.
import type * as api from "../api";

export type Input = api.GraphInput;
export type Output = api.GraphOutput;
export type Setting = api.Setting | { from: string };

export interface Node extends api.GraphNode {
  inputs: string[];
  attributes: Record<string, Setting>;
  bodies?: Graph[];
}

export interface Graph extends api.Graph {
  nodes: Node[];
}

export interface DesignSet extends api.DesignSet {
  variables: api.Variable[];
  graphs: Graph[];
}

export interface Draft extends api.Design {
  sets: DesignSet[];
}

/** A step into a loop or a branch: the node's id, and which of its bodies. */
export interface BodyStep {
  owner: string;
  body: number;
}

/** A graph, or a body within it. */
export interface Block {
  set: number;
  graph: number;
  path: BodyStep[];
}

type ItemKind = "input" | "node" | "output";

/** Something with a box on the canvas, within a block. */
export interface Item {
  kind: ItemKind;
  name: string;
}

export const emptyGraph = (): Graph => ({ inputs: [], nodes: [], outputs: [] });

export const emptyDraft = (): Draft => ({
  format: "weft-design",
  version: 2,
  sets: [{ variables: [], graphs: [emptyGraph()] }],
});

export function findBlock(draft: Draft, { set, graph, path }: Block): Graph | undefined {
  return path.reduce(
    (outer, { owner, body }) => outer?.nodes.find(({ id }) => id === owner)?.bodies?.[body],
    draft.sets[set]?.graphs[graph],
  );
}

export type Entry = { name: string } & (
  { kind: "input"; value: Input } | { kind: "node"; value: Node } | { kind: "output"; value: Output }
);

export function entriesOf(graph: Graph): Entry[] {
  return [
    ...graph.inputs.map((value): Entry => ({ kind: "input", name: value.name, value })),
    ...graph.nodes.map((value): Entry => ({ kind: "node", name: value.id, value })),
    ...graph.outputs.map((value): Entry => ({ kind: "output", name: value.name, value })),
  ];
}

export function findEntry(graph: Graph | undefined, item: Item): Entry | undefined {
  return graph && entriesOf(graph).find(({ kind, name }) => kind === item.kind && name === item.name);
}

/** The graph, then all the bodies within it. */
export function blocksOf(graph: Graph): Graph[] {
  return [graph, ...graph.nodes.flatMap((node) => node.bodies?.flatMap(blocksOf) ?? [])];
}

/** The names that a wire can start from, in this block alone. */
export function ownNames(graph: Graph): string[] {
  return [...graph.inputs.map(({ name }) => name), ...graph.nodes.map(({ id }) => id)];
}

export function allNames(graph: Graph): Set<string> {
  return new Set(blocksOf(graph).flatMap(ownNames));
}

/** `wanted` if it is free, or else its stem with the first number that is. The name is added to `taken`. */
export function claimName(wanted: string, taken: Set<string>): string {
  const stem = wanted.replace(/\d+$/, "");
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${stem}${number}`;
  taken.add(name);
  return name;
}

export const isFrozen = (node: Node) => node.notes?.frozen === "true";

export const setTitle = (set: DesignSet, place: number) => set.name || `Set ${place + 1}`;
export const graphTitle = (graph: Graph, place: number) => graph.name || `Graph ${place + 1}`;

function spellOut(graph: api.Graph, isBody: boolean): Graph {
  // A body gives its results by position, so it may repeat a name. The canvas needs to tell them apart.
  const taken = new Set<string>();
  return {
    ...graph,
    nodes: graph.nodes.map(({ bodies, ...node }) => ({
      ...node,
      inputs: node.inputs ?? [],
      attributes: node.attributes ?? {},
      ...(bodies && { bodies: bodies.map((body) => spellOut(body, true)) }),
    })),
    outputs: graph.outputs.map((output) => (isBody ? { ...output, name: claimName(output.name, taken) } : output)),
  };
}

export function draftOf(design: api.Design): Draft {
  const sets = design.sets.map((set) => ({
    ...set,
    variables: set.variables ?? [],
    graphs: set.graphs.length > 0 ? set.graphs.map((graph) => spellOut(graph, false)) : [emptyGraph()],
  }));
  return { ...design, sets: sets.length > 0 ? sets : emptyDraft().sets };
}

function unplaced(graph: Graph): Graph {
  return {
    ...graph,
    inputs: graph.inputs.map(({ position, ...input }) => input),
    nodes: graph.nodes.map(({ position, ...node }) =>
      node.bodies ? { ...node, bodies: node.bodies.map(unplaced) } : node,
    ),
    outputs: graph.outputs.map(({ position, ...output }) => output),
  };
}

export function withoutPositions(draft: Draft): Draft {
  return { ...draft, sets: draft.sets.map((set) => ({ ...set, graphs: set.graphs.map(unplaced) })) };
}
