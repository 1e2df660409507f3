// The open part of the design, as React Flow's nodes and edges.
import { Position as Side, type Edge, type Node as FlowNode, type NodeHandle } from "@xyflow/react";
import type { CheckedGraph, Operator } from "../api";
import { entriesOf, graphTitle, isFrozen, ownNames, type Entry, type Graph, type Item } from "../design/draft";
import { faultsOf } from "../design/faults";
import { findOperator, inputPorts, resultNumber, resultPorts, type BoxPort } from "../design/operators";
import { bodySources, splitSource, wiresInto, wiresOf, type Wire } from "../design/wires";
import type { Studio, Target } from "../store";
import { boundsOf, boxHeight, boxWidth, frameMargin, positionsOf, shownGraphs } from "./geometry";
import { inputSummary, nodeSummary, shortCount, shortType, sizesText } from "./labels";

export interface PlacedPort extends BoxPort {
  /** From the box's left edge. */
  x: number;
}

type BoxData = {
  target: Target;
  title: string;
  note: string;
  detail: string;
  cost: string;
  category: string;
  inputs: PlacedPort[];
  results: PlacedPort[];
  /** What it reads from outside the open body. */
  outer: string;
  faults: string[];
  frozen: boolean;
  inactive: boolean;
  bodies: string[];
};

export type Box = FlowNode<BoxData, "box">;
export type Frame = FlowNode<{ graph: number; title: string; inactive: boolean; current: boolean }, "frame">;
type WireData = { wire: Wire & { graph: number }; label?: { sizes: string; type: string; row: number } };
/** One with no data is a shared buffer. */
export type Link = Edge<WireData, "wire">;

const portSize = 10;
const mostSparePorts = 3;

export const boxId = ({ graph, kind, name }: Target) => `${graph} ${kind} ${encodeURIComponent(name)}`;
export const wireId = ({ graph, to }: Wire & { graph: number }) => `${boxId({ graph, ...to })} ${handleId(to.port)}`;
/** A port that is named is an attribute. */
export const handleId = (port: number | string) =>
  typeof port === "number" ? `${port}` : `.${encodeURIComponent(port)}`;
export const portOf = (handle: string) =>
  handle.startsWith(".") ? decodeURIComponent(handle.slice(1)) : Number(handle);

/** Ports in use share the edge evenly, so that a chain's wires run straight. Spare ones wait at the right. */
function place(ports: BoxPort[]): PlacedPort[] {
  const used = ports.filter(({ spare }) => !spare);
  const spare = ports.filter(({ spare }) => spare).slice(0, mostSparePorts);
  return [
    ...used.map((port, number) => ({ ...port, x: Math.round((boxWidth * (number + 1)) / (used.length + 1)) })),
    ...spare.map((port, number) => ({
      ...port,
      x: ports.length === 1 ? boxWidth / 2 : boxWidth - 14 * (spare.length - number),
    })),
  ];
}

function handlesOf({ inputs, results }: BoxData): NodeHandle[] {
  const handle = (type: "source" | "target", position: Side, y: number) => (port: PlacedPort) => ({
    id: handleId(port.port),
    type,
    position,
    x: port.x - portSize / 2,
    y: y - portSize / 2,
    width: portSize,
    height: portSize,
  });
  return [...inputs.map(handle("target", Side.Top, 0)), ...results.map(handle("source", Side.Bottom, boxHeight))];
}

type State = Pick<Studio, "draft" | "view" | "checked" | "catalogue">;

/** One graph's boxes and wires. */
class GraphScene {
  private readonly names: Set<string>;
  private readonly operators: Map<string, Operator | undefined>;
  private readonly checked?: CheckedGraph;
  /** By id, the numbers of the results that are read. */
  private readonly read = new Map<string, Set<number>>();

  constructor(
    private readonly state: State,
    private readonly graph: Graph,
    private readonly number: number,
  ) {
    this.names = new Set(ownNames(graph));
    this.operators = new Map(graph.nodes.map(({ id, operator }) => [id, findOperator(state.catalogue, operator)]));
    this.checked = state.checked?.sets[state.view.set]?.graphs[number];
    for (const from of [...wiresOf(graph).map(({ from }) => from), ...graph.nodes.flatMap(bodySources)]) {
      const { name, result } = this.sourceOf(from);
      this.read.set(name, (this.read.get(name) ?? new Set<number>()).add(result));
    }
  }

  private sourceOf(from: string): Item & { result: number } {
    const { name, port } = splitSource(from, this.names);
    const kind = this.operators.has(name) ? "node" : "input";
    return { kind, name, result: resultNumber(this.operators.get(name), port) };
  }

  private outer(sources: string[]): string {
    return sources.filter((from) => from && !this.names.has(this.sourceOf(from).name)).join(", ");
  }

  private contents(entry: Entry): Partial<BoxData> {
    const graphs = this.state.draft.sets[this.state.view.set]?.graphs ?? [];
    const isBody = this.state.view.path.length > 0;
    const port = (label: string, spare = false) => place([{ port: 0, label, spare }]);
    const bufferPort = (isUsed: boolean) => (isBody ? [] : port("shared buffer", !isUsed));
    const numbered = (list: unknown[]) => (isBody ? `${entry.kind} ${list.indexOf(entry.value) + 1}` : entry.kind);
    if (entry.kind === "input") {
      const { shape, buffer } = entry.value;
      const detail = inputSummary(entry.value) || (shape ? sizesText(shape) : isBody ? "from the loop" : "any shape");
      return { note: numbered(this.graph.inputs), detail, inputs: bufferPort(Boolean(buffer)), results: port("value") };
    }
    if (entry.kind === "output") {
      const { file, from } = entry.value;
      const isShared = graphs.some(({ inputs }) => inputs.some(({ buffer }) => buffer === entry.name));
      const type = isBody ? undefined : this.checked?.outputs[this.graph.outputs.indexOf(entry.value)];
      return {
        note: numbered(this.graph.outputs),
        detail: file ? `saved to ${file.replace(/^=/, "")}` : type ? sizesText(type.shape) : "",
        inputs: port("value"),
        results: bufferPort(isShared),
        outer: this.outer([from]),
      };
    }
    const node = entry.value;
    const operator = this.operators.get(node.id);
    const { parameters = 0, flops = 0 } = this.checked?.nodes[node.id] ?? {};
    // A layer's weight ports would only distract. Its form still offers them.
    const inputs = inputPorts(node, operator).filter(({ spare }) => !(spare && operator?.ownsWeights));
    return {
      title: operator?.name ?? node.operator,
      note: node.id,
      detail: nodeSummary(node, operator),
      cost: [parameters > 0 && `${shortCount(parameters)} params`, flops > 0 && `${shortCount(flops)} FLOPs`]
        .filter(Boolean)
        .join(", "),
      category: operator?.category ?? "unknown",
      inputs: place(inputs),
      results: place(resultPorts(node, operator, this.read.get(node.id) ?? new Set())),
      outer: this.outer(wiresInto(node).map(({ from }) => from)),
      frozen: isFrozen(node),
      bodies: node.bodies?.map((_, body) => operator?.bodies[body] ?? "body") ?? [],
    };
  }

  boxes(): Box[] {
    return entriesOf(this.graph).flatMap((entry) => {
      if (!entry.value.position) return [];
      const [x, y] = entry.value.position;
      const data: BoxData = {
        target: { graph: this.number, kind: entry.kind, name: entry.name },
        ...{ title: entry.name, note: "", detail: "", cost: "", category: "ends", outer: "" },
        ...{ inputs: [], results: [], bodies: [], frozen: false },
        faults: faultsOf(entry, this.operators.get(entry.name), this.checked),
        inactive: this.graph.active === false,
        ...this.contents(entry),
      };
      const size = { width: boxWidth, height: boxHeight };
      // With its size and handles given, React Flow need not draw a box to know where its wires end.
      const known = { ...size, measured: size, handles: handlesOf(data) };
      return [
        { id: boxId(data.target), type: "box", position: { x, y }, data, ...known, zIndex: data.faults.length && 1 },
      ];
    });
  }

  links(): Link[] {
    const wires = wiresOf(this.graph)
      .map((wire) => ({ ...wire, source: this.sourceOf(wire.from) }))
      .filter(({ source }) => this.names.has(source.name));
    // Wires from one port share a label there. It goes with the last, which is drawn over the others.
    const labelled = new Set(
      new Map(wires.map((wire) => [`${wire.source.result} ${wire.source.name}`, wire])).values(),
    );
    const { inputs, nodes } = this.checked ?? {};
    return wires.map((found) => {
      const { source, from, to } = found;
      const type = source.kind === "input" ? inputs?.[source.name] : nodes?.[source.name]?.results?.[source.result];
      const wire = { graph: this.number, from, to };
      const isLabelled = type?.shape && labelled.has(found);
      const label = isLabelled
        ? { sizes: sizesText(type.shape), type: shortType(type.type), row: source.result % 2 }
        : undefined;
      return {
        id: wireId(wire),
        type: "wire",
        source: boxId({ graph: this.number, ...source }),
        sourceHandle: handleId(source.result),
        target: boxId({ graph: this.number, ...to }),
        targetHandle: handleId(to.port),
        data: { wire, label },
      };
    });
  }
}

function bufferLinks(graphs: { number: number; graph: Graph }[]): Link[] {
  // As the engine does, take an active graph's output before another's.
  const offers = graphs
    .flatMap(({ number, graph }) =>
      graph.outputs.map(({ name }) => ({ graph: number, name, isOff: graph.active === false })),
    )
    .sort((one, other) => Number(one.isOff) - Number(other.isOff));
  return graphs.flatMap(({ number, graph }) =>
    graph.inputs.flatMap(({ name, buffer }) => {
      const offer = offers.find((output) => output.name === buffer);
      const target = boxId({ graph: number, kind: "input", name });
      if (!offer) return [];
      const source = boxId({ ...offer, kind: "output" });
      return {
        id: `${target} 0`,
        type: "wire",
        source,
        sourceHandle: "0",
        target,
        targetHandle: "0",
        className: "buffer",
      };
    }),
  );
}

export function sceneOf(state: State): { boxes: Box[]; frames: Frame[]; links: Link[] } {
  const { draft, view } = state;
  const graphs = shownGraphs(draft, view).map(({ block, graph }) => ({ number: block.graph, graph }));
  const scenes = graphs.map(({ number, graph }) => new GraphScene(state, graph, number));
  const isOneOfMany = view.path.length === 0 && (draft.sets[view.set]?.graphs.length ?? 0) > 1;
  const frames = graphs.flatMap(({ number, graph }): Frame[] => {
    const inactive = graph.active === false;
    const bounds = (isOneOfMany || inactive) && boundsOf(positionsOf([graph]), frameMargin);
    if (!bounds) return [];
    const { x, y, ...size } = bounds;
    const data = { graph: number, title: graphTitle(graph, number), inactive, current: number === view.graph };
    const fixed = { selectable: false, draggable: false, focusable: false, zIndex: -1 };
    return [{ id: `${number} frame`, type: "frame", position: { x, y }, data, ...size, measured: size, ...fixed }];
  });
  return {
    frames,
    boxes: scenes.flatMap((scene) => scene.boxes()),
    links: [...scenes.flatMap((scene) => scene.links()), ...bufferLinks(graphs)],
  };
}
