// Putting a box on the canvas, and wiring it in.
import type { Position } from "../api";
import { allNames, emptyGraph, entriesOf, findBlock, ownNames, type Block, type Entry } from "../design/draft";
import type { Edit } from "../design/edits";
import { takenOutputs } from "../design/fragments";
import type { Choice } from "../design/fresh";
import { downstream, splitSource, wiresOf, type Socket, type Wire } from "../design/wires";
import { studio, type Target } from "../store";
import { blockOf, tryEdit } from "../store/history";
import { boundsOf, boxHeight, boxWidth, contains, frameMargin, freeSpot, positionsOf } from "./geometry";
import { rowPitch, shownGraphs } from "./geometry";
import { entryOf, pointOnCanvas, reveal, select } from "./navigation";

/** Where a new box goes. With both `from` and `to`, it goes on the wire between them. */
export interface Spot {
  graph: number;
  position?: Position;
  from?: string;
  to?: Socket;
}

/** The box centred on a point: in the graph whose frame is there, or else in the current one. */
export function spotAt(point: Position): Spot & { position: Position } {
  const { draft, view } = studio();
  const shown = shownGraphs(draft, view);
  const under = shown.find(({ graph }) => {
    const bounds = boundsOf(positionsOf([graph]), frameMargin);
    return bounds && contains(bounds, point);
  });
  const { block } = under ?? shown.find(({ block }) => block.graph === view.graph) ?? shown[0] ?? { block: view };
  return { graph: block.graph, position: [point[0] - boxWidth / 2, point[1] - boxHeight / 2] };
}

/** For a click in the palette: on the chosen wire, after the selected box, or else in the middle. */
export function spotOfSelection(): Spot {
  const { draft, wire, selection } = studio();
  if (wire && wire.to.kind !== "input") return wire;
  const [only] = selection;
  if (!only || selection.length > 1) return spotAt(pointOnCanvas());
  const entry = entryOf(only);
  if (entry?.kind === "output") return { graph: only.graph, from: entry.value.from, to: { ...only, port: 0 } };
  const readers = wiresOf(findBlock(draft, blockOf(only)) ?? emptyGraph()).filter(({ from }) => from === only.name);
  return { graph: only.graph, from: only.name, to: readers.length === 1 ? readers[0]?.to : undefined };
}

function positionOf(block: Block, { from, to }: Partial<Wire>): Position | undefined {
  const graph = findBlock(studio().draft, block) ?? emptyGraph();
  const name = from && splitSource(from, new Set(ownNames(graph))).name;
  const isMeant = (entry: Entry) =>
    to ? entry.kind === to.kind && entry.name === to.name : entry.kind !== "output" && entry.name === name;
  return entriesOf(graph).find(isMeant)?.value.position;
}

/** Puts a node on a wire, below its start, and moves what follows down if that leaves no room. */
export function insertionEdits(block: Block, id: string, wire: Wire, dropped?: Position): Edit[] {
  const graph = findBlock(studio().draft, block) ?? emptyGraph();
  const end = positionOf(block, { to: wire.to }) ?? [0, 0];
  const start = positionOf(block, { from: wire.from }) ?? [end[0], end[1] - rowPitch];
  const hasRoom = dropped && dropped[1] >= start[1] + rowPitch && dropped[1] <= end[1] - rowPitch;
  const shift = hasRoom ? 0 : Math.max(0, start[1] + 2 * rowPitch - end[1]);
  const later = downstream(graph, wire.to.kind === "node" ? [wire.to.name] : []);
  const names = new Set(ownNames(graph));
  const follows = (entry: Entry) =>
    entry.kind === "output"
      ? later.has(splitSource(entry.value.from, names).name) ||
        (wire.to.kind === "output" && entry.name === wire.to.name)
      : later.has(entry.name);
  const others = entriesOf(graph)
    .filter(({ kind, name }) => kind !== "node" || name !== id)
    .map((entry) => {
      const [x, y] = entry.value.position ?? [0, 0];
      return { kind: entry.kind, name: entry.name, position: [x, follows(entry) ? y + shift : y] as Position };
    });
  const wanted: Position = hasRoom ? dropped : [end[0], start[1] + rowPitch];
  const position = freeSpot(
    wanted,
    others.map((other) => other.position),
  );
  return [
    { kind: "connect", block, from: wire.from, to: { kind: "node", name: id, port: 0 } },
    { kind: "connect", block, from: id, to: wire.to },
    { kind: "move", block, places: [...(shift > 0 ? others : []), { kind: "node", name: id, position }] },
  ];
}

export function addBox(choice: Choice, spot: Spot) {
  const { draft } = studio();
  const block = blockOf(spot);
  const root = findBlock(draft, { ...block, path: [] }) ?? emptyGraph();
  const entry = choice.make(allNames(root), takenOutputs(draft, block));
  const item = { kind: entry.kind, name: entry.name };
  const from = choice.takesWire ? spot.from : undefined;
  const to = choice.givesWire && (!spot.from || from) ? spot.to : undefined;

  const anchor = positionOf(block, spot.from ? { from: spot.from } : { to: spot.to });
  const rows = from ? 1 : to ? -1 : 0;
  const wanted: Position = spot.position ?? (anchor ? [anchor[0], anchor[1] + rows * rowPitch] : [0, 0]);
  // A box that is dropped nearly below its source lines up with it.
  const x = anchor && Math.abs(wanted[0] - anchor[0]) < boxHeight ? anchor[0] : wanted[0];
  entry.value.position = freeSpot([x, wanted[1]], positionsOf(shownGraphs(draft, block).map(({ graph }) => graph)));

  const edits: Edit[] = [{ kind: "add", block, items: { [`${entry.kind}s`]: [entry.value] } }];
  if (root.visible === false) edits.push({ kind: "changeGraph", block, change: { visible: undefined } });
  if (from && to) edits.push(...insertionEdits(block, entry.name, { from, to }, spot.position));
  else if (from) edits.push({ kind: "connect", block, from, to: { ...item, port: 0 } });
  else if (to) edits.push({ kind: "connect", block, from: entry.name, to });
  if (!tryEdit(edits)) return;
  const target: Target = { graph: spot.graph, ...item };
  select([target], { panel: "properties" });
  reveal(target);
}
