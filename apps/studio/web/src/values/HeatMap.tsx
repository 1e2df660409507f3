import { useMemo, useRef, useState, type PointerEvent } from "react";
import { toNumber, type Statistics } from "../api";
import { Notice } from "../controls";
import { gradientOf, scaleBetween } from "./colours";
import { formatNumber } from "./format";
import { Pixels } from "./Pixels";
import { readPlane, sidesOf, type Plane, type Span } from "./plane";
import { useAnswer } from "./useAnswer";
import { useSize } from "./useSize";

const longestSide = 400;
const largestCell = 48;

function thinned(size: number): Span {
  const step = Math.ceil(size / longestSide);
  return { start: 0, count: Math.ceil(size / step), step };
}

/** Every plane of a tensor has the same colours, so that they can be compared. */
export function HeatMap({ plane, statistics: { min, max } }: { plane: Plane; statistics: Statistics }) {
  const frame = useRef<HTMLDivElement>(null);
  const room = useSize(frame);
  const sides = sidesOf(plane);
  const [rows, columns] = [thinned(sides.rows), thinned(sides.columns)];
  const { answer, error } = useAnswer({ plane, rows, columns }, readPlane);
  const values = useMemo(() => answer?.values.map(toNumber) ?? [], [answer]);
  const scale = useMemo(() => scaleBetween(min ?? 0, max ?? 0), [min, max]);
  const [pointed, setPointed] = useState<{ row: number; column: number }>();

  const point = ({ currentTarget, clientX, clientY }: PointerEvent) => {
    const box = currentTarget.getBoundingClientRect();
    const at = (share: number, { count }: Span) => Math.min(count - 1, Math.max(0, Math.floor(share * count)));
    setPointed({
      row: at((clientY - box.top) / box.height, rows),
      column: at((clientX - box.left) / box.width, columns),
    });
  };
  const readout = () => {
    if (!pointed) return rows.step * columns.step > 1 ? `1 value in ${rows.step * columns.step} is drawn` : "";
    const place = plane.index.map((index, axis) => {
      if (axis === plane.rowAxis) return pointed.row * rows.step;
      return axis === plane.columnAxis ? pointed.column * columns.step : index;
    });
    return `[${place.join(", ")}] = ${formatNumber(answer?.values[pointed.row * columns.count + pointed.column], 6)}`;
  };
  // Cells are square, unless that would leave a sliver.
  const cell = Math.min(largestCell, room.width / sides.columns, room.height / sides.rows);
  const length = (cells: number, limit: number) => Math.min(limit, Math.max(cells * cell, Math.min(cells * 24, 96)));
  return (
    <>
      <div ref={frame} className="value-frame">
        {error && <Notice kind="error">{error}</Notice>}
        {answer && !error && (
          <Pixels
            aria-label="Heat map"
            values={values}
            columns={answer.columns}
            scale={scale}
            style={{ width: length(sides.columns, room.width), height: length(sides.rows, room.height) }}
            onPointerMove={point}
            onPointerLeave={() => setPointed(undefined)}
          />
        )}
      </div>
      <div className="row help">
        <span className="grow clipped">{readout()}</span>
        {formatNumber(scale.low, 3)}
        <span className="colour-bar" style={{ background: gradientOf(scale) }} />
        {formatNumber(scale.high, 3)}
      </div>
    </>
  );
}
