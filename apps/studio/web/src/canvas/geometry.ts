import type { Position } from "../api";
import { entriesOf, findBlock, type Block, type Draft, type Graph } from "../design/draft";

export const boxWidth = 192;
export const boxHeight = 56;
/** Room for a wire's label. */
export const rowGap = 40;
export const columnGap = 32;
export const rowPitch = boxHeight + rowGap;
export const columnPitch = boxWidth + columnGap;
export const frameMargin = 28;

interface Bounds {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The graphs on the canvas: the open body, or else the set's visible graphs. */
export function shownGraphs(draft: Draft, view: Block): { block: Block; graph: Graph }[] {
  const numbers = view.path.length > 0 ? [view.graph] : (draft.sets[view.set]?.graphs.keys() ?? []);
  return [...numbers].flatMap((number) => {
    const block = { ...view, graph: number };
    const graph = findBlock(draft, block);
    return graph && graph.visible !== false ? [{ block, graph }] : [];
  });
}

export function positionsOf(graphs: Graph[]): Position[] {
  return graphs.flatMap(entriesOf).flatMap(({ value }) => (value.position ? [value.position] : []));
}

export function boundsOf(positions: Position[], margin = 0): Bounds | undefined {
  if (positions.length === 0) return undefined;
  const [xs, ys] = [positions.map(([x]) => x), positions.map(([, y]) => y)];
  const [x, y] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  return { x, y, width: Math.max(...xs) + boxWidth + margin - x, height: Math.max(...ys) + boxHeight + margin - y };
}

export function contains({ x, y, width, height }: Bounds, [pointX, pointY]: Position): boolean {
  return pointX >= x && pointX <= x + width && pointY >= y && pointY <= y + height;
}

/** The first place from `wanted` rightwards where a box covers no other. */
export function freeSpot([x, y]: Position, taken: Position[]): Position {
  const row = taken.filter((other) => Math.abs(other[1] - y) < boxHeight).sort((one, other) => one[0] - other[0]);
  for (const [otherX] of row) if (Math.abs(otherX - x) < boxWidth) x = otherX + columnPitch;
  return [Math.round(x), Math.round(y)];
}

/** Where a further graph can start, to the right of all these. */
export function beside(graphs: Graph[]): Position {
  const bounds = boundsOf(positionsOf(graphs));
  return bounds ? [bounds.x + bounds.width + 5 * frameMargin, bounds.y] : [0, 0];
}
