// What dragging a wire means.
import type { FinalConnectionState } from "@xyflow/react";
import type { Edit } from "../design/edits";
import { sourceText } from "../design/operators";
import { complain, type Target } from "../store";
import { blockOf, tryEdit } from "../store/history";
import { spotAt, type Spot } from "./adding";
import { boxHeight } from "./geometry";
import { entryOf, pointOnCanvas } from "./navigation";
import { portOf, type Box } from "./scene";

interface End extends Target {
  port: number | string;
}

function wireEdit(source: End, target: End): Edit {
  const block = blockOf(target);
  const { kind, name, port } = target;
  const to = { kind, name, port };
  if (source.kind === "output" && target.kind === "input") return { kind: "connect", block, from: source.name, to };
  if (source.kind === "output" || target.kind === "input" || source.graph !== target.graph) {
    throw new Error("Graphs share values through buffers. Wire an output of one graph to an input of another.");
  }
  return { kind: "connect", block, from: sourceText(source.name, Number(source.port)), to };
}

export function connect(source: End, target: End) {
  try {
    tryEdit(wireEdit(source, target));
  } catch (error) {
    complain(error);
  }
}

/** The first port with no wire, or else the first. */
function freePort({ data }: Box): End["port"] | undefined {
  const entry = entryOf(data.target);
  const isFree = (port: End["port"]) => entry?.kind === "node" && typeof port === "number" && !entry.value.inputs[port];
  return (data.inputs.find(({ port }) => isFree(port)) ?? data.inputs[0])?.port;
}

const endOf = (box: Box, handle?: string | null): End => ({ ...box.data.target, port: portOf(handle ?? "0") });

/** Joins a wire that was dropped on a port or a box. For one dropped on empty space, it tells where a box could go. */
export function dropWire(state: FinalConnectionState, under: Box | undefined, screen: { x: number; y: number }) {
  if (!state.fromNode || !state.fromHandle) return undefined;
  const start = endOf(state.fromNode as unknown as Box, state.fromHandle.id);
  const isForward = state.fromHandle.type === "source";
  const join = (other: End) => (isForward ? connect(start, other) : connect(other, start));
  if (state.isValid && state.toNode) return void join(endOf(state.toNode as unknown as Box, state.toHandle?.id));
  if (under) {
    const port = isForward ? freePort(under) : 0;
    if (under.id !== state.fromNode.id && port !== undefined) join({ ...under.data.target, port });
    return undefined;
  }
  if (start.kind === (isForward ? "output" : "input")) return undefined;
  // The new box's own port goes where the wire was let go.
  const [x, y] = pointOnCanvas(screen);
  const { position } = spotAt([x, y + ((isForward ? 1 : -1) * boxHeight) / 2]);
  const { graph, ...socket } = start;
  return {
    graph,
    position,
    ...(isForward ? { from: sourceText(start.name, Number(start.port)) } : { to: socket }),
  } as Spot;
}
