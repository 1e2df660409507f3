// What is selected, which part of the design is open, and where the canvas looks.
import type { ReactFlowInstance, Viewport } from "@xyflow/react";
import type { Position } from "../api";
import { entriesOf, findBlock, findEntry, type Block } from "../design/draft";
import { studio, update, type Studio, type Target } from "../store";
import { blockOf } from "../store/history";
import { boundsOf, boxHeight, boxWidth, contains, positionsOf, shownGraphs } from "./geometry";

/** The canvas that is mounted, and the pointer's place on the screen while it is over it. */
export const stage: {
  flow?: Pick<ReactFlowInstance, "getViewport" | "setViewport" | "screenToFlowPosition">;
  element?: HTMLElement | null;
  pointer?: { x: number; y: number };
} = {};

export const leastZoom = 0.05;
/** Below this, a box cannot be read. */
const legibleZoom = 0.62;
const margin = 56;

export const entryOf = (target: Target) => findEntry(findBlock(studio().draft, blockOf(target)), target);

export function select(selection: Target[], more: Partial<Studio> = {}) {
  const { view } = studio();
  const graph = selection.at(-1)?.graph ?? view.graph;
  update({ selection, wire: undefined, view: graph === view.graph ? view : { ...view, graph }, ...more });
}

function targetsIn(keeps: (graph: number) => boolean): Target[] {
  return shownGraphs(studio().draft, studio().view)
    .filter(({ block }) => keeps(block.graph))
    .flatMap(({ block, graph }) => entriesOf(graph).map(({ kind, name }) => ({ graph: block.graph, kind, name })));
}

export const selectAll = () => select(targetsIn(() => true));
export const selectGraph = (number: number) => select(targetsIn((graph) => graph === number));

export const openBlock = (view: Block) => select([], { view });

export function openBody({ graph, name }: Target, body: number) {
  openBlock({ ...studio().view, graph, path: [...studio().view.path, { owner: name, body }] });
}

export function pointOnCanvas(screen?: { x: number; y: number }): Position {
  const { x, y } = stage.flow?.screenToFlowPosition(screen ?? centreOfStage()) ?? { x: 0, y: 0 };
  return [x, y];
}

export function centreOfStage() {
  const { left = 0, top = 0, width = 0, height = 0 } = stage.element?.getBoundingClientRect() ?? {};
  return { x: left + width / 2, y: top + height / 3 };
}

/** Shows everything. With `legible`, a design too large for that is shown from its start instead. */
export function fittingViewport(legible: boolean): Viewport {
  const positions = positionsOf(shownGraphs(studio().draft, studio().view).map(({ graph }) => graph));
  const bounds = boundsOf(positions, margin);
  const { clientWidth: width = 0, clientHeight: height = 0 } = stage.element ?? {};
  if (!bounds) return { x: 0, y: 0, zoom: 1 };
  const fitting = Math.min(1, width / bounds.width, height / bounds.height);
  const zoom = fitting >= legibleZoom || !legible ? Math.max(fitting, leastZoom) : 0.8;
  const first = positions[0] ?? [0, 0];
  const fits = (size: number, room: number) => size * zoom <= room + 1;
  const centred = (width - bounds.width * zoom) / 2 - bounds.x * zoom;
  const startsInView = fits(first[0] + boxWidth - bounds.x, width);
  const atFirst = startsInView ? -bounds.x * zoom : width / 2 - (first[0] + boxWidth / 2) * zoom;
  return {
    zoom,
    x: fits(bounds.width, width) ? centred : atFirst,
    y: fits(bounds.height, height) ? (height - bounds.height * zoom) / 2 - bounds.y * zoom : -bounds.y * zoom,
  };
}

export const fitView = (legible = false) => void stage.flow?.setViewport(fittingViewport(legible));

/** Scrolls as little as brings the box into view. */
export function reveal(target: Target) {
  const position = entryOf(target)?.value.position;
  if (!position || !stage.flow || !stage.element) return;
  const { x, y, zoom } = stage.flow.getViewport();
  const { clientWidth, clientHeight } = stage.element;
  const room = { x: 0, y: 0, width: clientWidth - boxWidth * zoom, height: clientHeight - boxHeight * zoom - margin };
  const [left, top] = [position[0] * zoom + x, position[1] * zoom + y];
  if (contains(room, [left, top])) return;
  const shift = (at: number, size: number) => Math.max(margin, Math.min(at, size - margin)) - at;
  void stage.flow.setViewport({ zoom, x: x + shift(left, room.width), y: y + shift(top, room.height) });
}
