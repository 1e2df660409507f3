import { useRef, useState } from "react";
import { Notice } from "../controls";
import { formatNumber } from "./format";
import { readPlane, sidesOf, type Plane, type Span } from "./plane";
import { useAnswer } from "./useAnswer";
import { useSize } from "./useSize";

const cell = { width: 84, height: 22 };
const labelWidth = 60;
// Browsers cannot scroll much farther, so past this a pixel stands for several cells.
const longestScroll = 4_000_000;

/** One direction of the table: how far it scrolls, and the cells in sight. */
function visiblePart(cells: number, cellSize: number, room: number, scrolled: number) {
  const count = Math.min(cells, Math.max(1, Math.floor(room / cellSize)));
  const travel = Math.min((cells - count) * cellSize, longestScroll);
  const start = travel && Math.round(Math.min(1, scrolled / travel) * (cells - count));
  return { travel, span: { start, count: Math.min(count + 1, cells - start), step: 1 } satisfies Span };
}

const range = (count: number) => Array.from({ length: count }, (_, at) => at);

/** Fetches only the cells in sight, so the tensor may be of any size. */
export function ValueTable({ plane }: { plane: Plane }) {
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const [scrolled, setScrolled] = useState({ left: 0, top: 0 });
  const sides = sidesOf(plane);
  const down = visiblePart(sides.rows, cell.height, height - cell.height, scrolled.top);
  const across = visiblePart(sides.columns, cell.width, width - labelWidth, scrolled.left);
  const { answer, asked, error } = useAnswer(
    height ? { plane, rows: down.span, columns: across.span } : null,
    readPlane,
  );
  return (
    <div
      ref={scroller}
      className="value-table"
      tabIndex={0}
      style={{ height: (sides.rows + 1) * cell.height + (across.travel ? 16 : 2) }}
      onScroll={({ currentTarget }) => setScrolled({ left: currentTarget.scrollLeft, top: currentTarget.scrollTop })}
    >
      <div style={{ width: `calc(100% + ${across.travel}px)`, height: `calc(100% + ${down.travel}px)` }}>
        <div className="in-sight" style={{ width, height }}>
          {error && <Notice kind="error">{error}</Notice>}
          {answer && asked && !error && (
            <table aria-label="Values" style={{ width: labelWidth + answer.columns * cell.width }}>
              <thead>
                <tr style={{ height: cell.height }}>
                  <th style={{ width: labelWidth }} />
                  {range(answer.columns).map((column) => (
                    <th key={column}>{plane.columnAxis >= 0 && asked.columns.start + column}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {range(answer.rows).map((row) => (
                  <tr key={row} style={{ height: cell.height }}>
                    <th>{plane.rowAxis >= 0 && asked.rows.start + row}</th>
                    {answer.values.slice(row * answer.columns, (row + 1) * answer.columns).map((value, column) => (
                      <td key={column} title={String(value)}>
                        {formatNumber(value, 5)}
                      </td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          )}
        </div>
      </div>
    </div>
  );
}
