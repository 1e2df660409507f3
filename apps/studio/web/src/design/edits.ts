// Every change to a design is one of these records. Applying one that makes no sense throws, and changes nothing.
import { produce } from "immer";
import type { Position, Variable } from "../api";
import { allNames, blocksOf, entriesOf, findBlock, findEntry, ownNames } from "./draft";
import type { Block, DesignSet, Draft, Entry, Graph, Input, Item, Node, Output } from "./draft";
import { renameVariable } from "./formulas";
import { downstream, inDependencyOrder, plug, renaming, rewire, splitSource, type Socket } from "./wires";

export type Edit =
  | { kind: "add"; block: Block; items: Partial<Pick<Graph, "inputs" | "nodes" | "outputs">> }
  /** With `heal`, what read a node reads that node's first input instead. */
  | { kind: "remove"; block: Block; items: Item[]; heal: boolean }
  /** An empty `from` cuts the wire. Into an input, `from` names the output whose buffer it shares. */
  | { kind: "connect"; block: Block; from: string; to: Socket }
  | { kind: "move"; block: Block; places: (Item & { position: Position })[] }
  | { kind: "rename"; block: Block; item: Item; name: string }
  /** Among the inputs or the outputs, whose order a loop and a run go by. */
  | { kind: "reorder"; block: Block; item: Item; place: number }
  /** Here and below, a key that is given as undefined is deleted. */
  | { kind: "change"; block: Block; item: Item; change: Partial<Input> | Partial<Node> | Partial<Output> }
  | { kind: "changeGraph"; block: Block; change: Partial<Pick<Graph, "name" | "visible" | "active">> }
  | { kind: "addGraph"; set: number; place: number; graph: Graph }
  | { kind: "removeGraph"; set: number; place: number }
  | { kind: "addSet"; contents: DesignSet }
  | { kind: "renameSet"; set: number; name: string }
  | { kind: "removeSet"; set: number }
  | { kind: "addVariable"; set: number; variable: Variable }
  | { kind: "changeVariable"; set: number; place: number; change: Partial<Variable> }
  | { kind: "removeVariable"; set: number; place: number }
  | { kind: "replace"; draft: Draft };

function existing<Thing>(thing: Thing | undefined): Thing {
  if (thing === undefined) throw new Error("That part of the design is no longer there.");
  return thing;
}

function assign(target: object, change: object) {
  for (const [key, value] of Object.entries(change)) {
    if (value === undefined) Reflect.deleteProperty(target, key);
    else Reflect.set(target, key, value);
  }
}

function requireFree(name: string, taken: Iterable<string | undefined>) {
  if (!name) throw new Error("A name cannot be empty.");
  if (new Set(taken).has(name)) throw new Error(`The name "${name}" is taken. Choose another.`);
}

/** Whether a wire from `from` into `to` would lead a node back to itself. */
function makesCycle(draft: Draft, block: Block, from: string, to: Socket): boolean {
  const names = allNames(existing(findBlock(draft, { ...block, path: [] })));
  const source = splitSource(from, names).name;
  // Seen from outside, the reader is the loop or branch that holds it.
  const readers = [...block.path.map(({ owner }) => owner), ...(to.kind === "node" ? [to.name] : [])];
  return readers.some((reader, depth) => {
    const level = existing(findBlock(draft, { ...block, path: block.path.slice(0, depth) }));
    return downstream(level, [reader], names).has(source);
  });
}

function followBuffers(set: DesignSet, name: string, renamed?: string) {
  // Several graphs may offer an output of one name.
  if (set.graphs.some(({ outputs }) => outputs.some((output) => output.name === name))) return;
  for (const input of set.graphs.flatMap(({ inputs }) => inputs)) {
    if (input.buffer === name) assign(input, { buffer: renamed });
  }
}

function remove(set: DesignSet, root: Graph, graph: Graph, items: Item[], heal: boolean) {
  const names = allNames(root);
  const named = (kind: Item["kind"]) => new Set(items.filter((item) => item.kind === kind).map(({ name }) => name));
  const [inputs, nodes, outputs] = [named("input"), named("node"), named("output")];
  const successors = new Map([...inputs].map((name) => [name, ""]));
  const successor = (from: string) => {
    const { name, port } = splitSource(from, names);
    if (!successors.has(name)) return from;
    return port === "" || port === "0" ? (successors.get(name) ?? "") : "";
  };
  for (const node of inDependencyOrder(graph, names)) {
    if (nodes.has(node.id)) successors.set(node.id, heal ? successor(node.inputs[0] ?? "") : "");
  }
  graph.inputs = graph.inputs.filter(({ name }) => !inputs.has(name));
  graph.nodes = graph.nodes.filter(({ id }) => !nodes.has(id));
  graph.outputs = graph.outputs.filter(({ name }) => !outputs.has(name));
  rewire(graph, successor);
  for (const name of outputs) followBuffers(set, name);
}

function rename(set: DesignSet, root: Graph, graph: Graph, entry: Entry, name: string) {
  if (entry.kind === "output") {
    requireFree(
      name,
      graph.outputs.map((output) => output.name),
    );
    entry.value.name = name;
    if (graph === root) followBuffers(set, entry.name, name);
    return;
  }
  const names = allNames(root);
  requireFree(name, names);
  rewire(root, renaming(new Map([[entry.name, name]]), names));
  if (entry.kind === "node") entry.value.id = name;
  else entry.value.name = name;
}

function sortNodes(root: Graph) {
  const names = allNames(root);
  for (const block of blocksOf(root)) {
    const order = inDependencyOrder(block, names);
    if (order.some((node, place) => node !== block.nodes[place])) block.nodes = order;
  }
}

function applyInBlock(draft: Draft, edit: Extract<Edit, { block: Block }>) {
  const set = existing(draft.sets[edit.block.set]);
  const root = existing(set.graphs[edit.block.graph]);
  const graph = existing(findBlock(draft, edit.block));
  switch (edit.kind) {
    case "add": {
      const added = { inputs: [], nodes: [], outputs: [], ...edit.items };
      const names = allNames(root);
      for (const name of blocksOf(added).flatMap(ownNames)) requireFree(name, names);
      graph.inputs.push(...added.inputs);
      graph.nodes.push(...added.nodes);
      graph.outputs.push(...added.outputs);
      return sortNodes(root);
    }
    case "remove":
      return remove(set, root, graph, edit.items, edit.heal);
    case "connect": {
      if (edit.from && makesCycle(draft, edit.block, edit.from, edit.to)) {
        throw new Error(`That wire would lead "${edit.to.name}" back to itself. To repeat steps, put them in a Loop.`);
      }
      const entry = existing(findEntry(graph, edit.to));
      if (entry.kind === "node") plug(entry.value, edit.to.port, edit.from);
      if (entry.kind === "input") assign(entry.value, { buffer: edit.from || undefined });
      if (entry.kind === "output") entry.value.from = edit.from;
      return sortNodes(root);
    }
    case "move": {
      const places = new Map(edit.places.map(({ kind, name, position }) => [`${kind} ${name}`, position]));
      for (const { kind, name, value } of entriesOf(graph)) {
        const at = places.get(`${kind} ${name}`);
        if (at) value.position = [Math.round(at[0]), Math.round(at[1])];
      }
      return;
    }
    case "rename":
      return rename(set, root, graph, existing(findEntry(graph, edit.item)), edit.name);
    case "reorder": {
      const list: { name: string }[] = edit.item.kind === "input" ? graph.inputs : graph.outputs;
      const from = list.findIndex(({ name }) => name === edit.item.name);
      return void list.splice(edit.place, 0, ...list.splice(from, 1));
    }
    case "change":
      return assign(existing(findEntry(graph, edit.item)).value, edit.change);
    case "changeGraph":
      if (edit.change.name)
        requireFree(
          edit.change.name,
          set.graphs.map(({ name }) => name),
        );
      return assign(graph, edit.change);
  }
}

function changeVariable(set: DesignSet, variable: Variable, change: Partial<Variable>) {
  if (change.name !== undefined) {
    if (!/^[A-Za-z_]\w*$/.test(change.name)) throw new Error("Use letters, digits and _, and start with a letter.");
    requireFree(
      change.name,
      set.variables.map(({ name }) => name),
    );
    renameVariable(set, variable.name, change.name);
  }
  assign(variable, change);
}

function applyInPlace(draft: Draft, edit: Edit) {
  if ("block" in edit) return applyInBlock(draft, edit);
  if (edit.kind === "replace") return assign(draft, { metadata: undefined, ...edit.draft });
  if (edit.kind === "addSet") return void draft.sets.push(edit.contents);
  const set = existing(draft.sets[edit.set]);
  switch (edit.kind) {
    case "addGraph":
      return void set.graphs.splice(edit.place, 0, edit.graph);
    case "removeGraph":
      return void set.graphs.splice(edit.place, 1);
    case "renameSet":
      requireFree(
        edit.name,
        draft.sets.map(({ name }) => name),
      );
      return assign(set, { name: edit.name });
    case "removeSet":
      if (draft.sets.length === 1) throw new Error("A design needs at least one set.");
      return void draft.sets.splice(edit.set, 1);
    case "addVariable":
      return void set.variables.push(edit.variable);
    case "changeVariable":
      return changeVariable(set, existing(set.variables[edit.place]), edit.change);
    case "removeVariable":
      return void set.variables.splice(edit.place, 1);
  }
}

/** The result shares all that did not change with `draft`, so that keeping every step for undo costs little. */
export function applyEdit(draft: Draft, edit: Edit): Draft {
  return produce(draft, (changing) => void applyInPlace(changing, edit));
}
