// Copying and pasting. The clipboard holds a design of one graph.
import type { Position } from "../api";
import { allNames, blocksOf, claimName, entriesOf, findBlock, ownNames } from "./draft";
import type { Block, Draft, Graph, Item } from "./draft";
import { downstream, renaming, rewire, splitSource } from "./wires";

export function fragmentOf(graph: Graph, items: Item[]): Graph {
  const has = (kind: Item["kind"], name: string) => items.some((item) => item.kind === kind && item.name === name);
  return {
    inputs: graph.inputs.filter(({ name }) => has("input", name)),
    nodes: graph.nodes.filter(({ id }) => has("node", id)),
    outputs: graph.outputs.filter(({ name }) => has("output", name)),
  };
}

/** The names that can be read without a cycle in a block, by the node `reader` if it is given. Outer ones come last. */
export function readableNames(draft: Draft, block: Block, reader?: string): string[] {
  const graph = findBlock(draft, block);
  if (!graph) return [];
  const later = downstream(graph, reader === undefined ? [] : [reader]);
  const step = block.path.at(-1);
  const outer = step ? readableNames(draft, { ...block, path: block.path.slice(0, -1) }, step.owner) : [];
  return [...ownNames(graph).filter((name) => !later.has(name)), ...outer];
}

/** Makes a fragment fit to add: names that are free, its corner at `corner`, and no wire from what it cannot read. */
export function fitFragment(fragment: Graph, draft: Draft, block: Block, corner: Position) {
  const taken = allNames(findBlock(draft, { ...block, path: [] }) ?? fragment);
  const readable = new Set(readableNames(draft, block));
  const own = allNames(fragment);
  const known = new Set([...own, ...readable]);
  rewire(fragment, (from) => (known.has(splitSource(from, known).name) ? from : ""));

  const renamed = new Map([...own].map((name) => [name, claimName(name, taken)]));
  rewire(fragment, renaming(renamed, known));
  for (const { inputs, nodes } of blocksOf(fragment)) {
    for (const input of inputs) input.name = renamed.get(input.name) ?? input.name;
    for (const node of nodes) node.id = renamed.get(node.id) ?? node.id;
  }
  const outputs = takenOutputs(draft, block);
  for (const output of fragment.outputs) output.name = claimName(output.name, outputs);
  if (block.path.length > 0) {
    fragment.inputs = fragment.inputs.map(({ name, position }) => ({ name, position }));
    fragment.outputs = fragment.outputs.map(({ file, ...output }) => output);
  }

  const values = entriesOf(fragment).map(({ value }) => value);
  const least = (axis: 0 | 1) => Math.min(...values.map(({ position }) => position?.[axis] ?? 0));
  const [left, top] = [least(0), least(1)];
  for (const value of values) {
    const [x, y] = value.position ?? [left, top];
    value.position = [Math.round(x - left + corner[0]), Math.round(y - top + corner[1])];
  }
}

/** A buffer names an output of any graph in the set, so a new output avoids them all. */
export function takenOutputs(draft: Draft, block: Block): Set<string> {
  const graphs = block.path.length > 0 ? [findBlock(draft, block)] : (draft.sets[block.set]?.graphs ?? []);
  return new Set(graphs.flatMap((graph) => graph?.outputs.map(({ name }) => name) ?? []));
}
