import { getValues, type Scalar, type ValueAddress, type ValueSummary } from "../api";

/** Two axes of a tensor, at one place along each of the others. An axis of -1 is one that the tensor lacks. */
export interface Plane {
  address: ValueAddress;
  shape: number[];
  rowAxis: number;
  columnAxis: number;
  index: number[];
}

export interface Span {
  start: number;
  count: number;
  step: number;
}

export const sidesOf = ({ shape, rowAxis, columnAxis }: Plane) => ({
  rows: shape[rowAxis] ?? 1,
  columns: shape[columnAxis] ?? 1,
});

/** The last two axes, but for a picture's colours and for sizes of 1 where there are others to show. */
export function naturalAxes({ shape, looksLikeImage }: ValueSummary): [row: number, column: number] {
  let axes = shape.map((_, axis) => axis);
  if (looksLikeImage && (shape.at(-1) ?? 0) <= 4) axes.pop();
  const long = axes.filter((axis) => shape[axis] !== 1);
  if (long.length >= 2) axes = long;
  else if (axes.length > 2 && long[0] !== undefined) return long[0] ? [long[0], 0] : [0, 1];
  return axes.length < 2 ? [axes.length - 1, -1] : (axes.slice(-2) as [number, number]);
}

/** A window of a plane, row by row. */
export async function readPlane(window: { plane: Plane; rows: Span; columns: Span }, signal: AbortSignal) {
  const { address, shape, rowAxis, columnAxis, index } = window.plane;
  const spans = shape.map((_, axis): Span => {
    if (axis === rowAxis) return window.rows;
    return axis === columnAxis ? window.columns : { start: index[axis] ?? 0, count: 1, step: 1 };
  });
  const along = (key: keyof Span) => spans.map((span) => span[key]);
  const read = await getValues(address, { start: along("start"), count: along("count"), step: along("step") }, signal);
  const [rows, columns] = [read.shape[rowAxis] ?? 1, read.shape[columnAxis] ?? 1];
  const transposed = (_: Scalar, at: number) => read.values[(at % columns) * rows + Math.floor(at / columns)] ?? "";
  return { rows, columns, values: rowAxis < columnAxis ? read.values : read.values.map(transposed) };
}
