import { useEffect, useRef, useState, type ReactNode } from "react";
import uPlot from "uplot";
import { useStudio } from "../store";
import { formatNumber } from "../values/format";
import { useSize } from "../values/useSize";
import "uplot/dist/uPlot.min.css";
import "./charts.css";

export interface Line {
  label: string;
  /** Rising. */
  x: number[];
  y: number[];
  /** One of the theme's variables. */
  colour: string;
  look?: "marked" | "dashed" | "dots";
}

interface LineChartProps {
  title: string;
  lines: Line[];
  xLabel: string;
  /** The axis runs from zero to this, so that it holds still while the lines grow. */
  xEnd?: number;
  logarithmic?: boolean;
  format?: (value: number) => string;
  formatX?: (value: number) => string;
  /** What stands in place of lines that have no points yet. */
  waiting?: string;
  control?: ReactNode;
}

export const seriesColour = (position: number) => `--series-${(position % 6) + 1}`;

const themed = (variable: string) => () => getComputedStyle(document.documentElement).getPropertyValue(variable);

function seriesOf({ colour, look }: Pick<Line, "colour" | "look">): uPlot.Series {
  return {
    stroke: themed(colour),
    width: look === "marked" ? 2 : 1.25,
    spanGaps: true,
    dash: look === "dashed" ? [5, 5] : undefined,
    paths: look === "dots" ? () => null : undefined,
    points: { show: look === "marked" || look === "dots", size: look === "dots" ? 4 : 5, fill: themed(colour) },
  };
}

function axisOf(format: (value: number) => string, size: number): uPlot.Axis {
  return {
    size,
    font: `11px ${themed("--font")()}`,
    stroke: themed("--muted"),
    // A logarithmic axis has more ticks than labels.
    grid: {
      stroke: themed("--line"),
      width: 1,
      filter: (plot, ...rest) => plot.axes[rest[1]]?.filter?.(plot, ...rest) ?? [],
    },
    ticks: { show: false },
    values: (_, ticks: (number | null)[]) => ticks.map((tick) => (tick === null ? "" : format(tick))),
  };
}

/** Out to numbers of one digit, from which the ticks are counted. */
function logarithmicRange(low: number | null, high: number | null): [number, number] {
  const rounded = (value: number, round: (digit: number) => number) => {
    const power = Math.floor(Math.log10(value));
    return Number(`${round(value / 10 ** power)}e${power}`);
  };
  return low && high ? [rounded(low * 0.95, Math.floor), rounded(high * 1.05, Math.ceil)] : [0.1, 1];
}

/** The line's value at the point nearest to `x`, or else its last. */
function valueNear({ x, y }: Line, wanted?: number) {
  if (wanted === undefined) return y.at(-1);
  const distance = (at: number) => Math.abs((x[at] ?? Infinity) - wanted);
  return y[x.reduce((best, _, at) => (distance(at) < distance(best) ? at : best), 0)];
}

export function LineChart(props: LineChartProps) {
  const { title, lines, xLabel, xEnd, logarithmic, format = formatNumber, formatX, waiting, control } = props;
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const [plot, setPlot] = useState<uPlot>();
  const [pointed, setPointed] = useState<number>();
  const theme = useStudio((state) => state.theme);
  const looks = JSON.stringify(lines.map(({ colour, look }) => ({ colour, look })));
  const isEmpty = lines.every((line) => line.x.length === 0 || line.look === "dashed");

  useEffect(() => {
    if (!frame.current || !width || isEmpty) return;
    const options: uPlot.Options = {
      width,
      height,
      padding: [8, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      scales: {
        x: { time: false, range: xEnd ? [0, xEnd] : undefined },
        y: logarithmic ? { distr: 3, range: (_, low, high) => logarithmicRange(low, high) } : {},
      },
      axes: [{ ...axisOf(formatX ?? formatNumber, 26), space: formatX ? 140 : 50 }, axisOf(format, 56)],
      series: [{}, ...(JSON.parse(looks) as Line[]).map(seriesOf)],
      hooks: { setCursor: [({ cursor: { idx }, data }) => setPointed(idx == null ? undefined : data[0][idx])] },
    };
    const made = new uPlot(options, undefined, frame.current);
    setPlot(made);
    return () => {
      setPlot(undefined);
      made.destroy();
    };
  }, [width, height, looks, xEnd, logarithmic, format, formatX, theme, isEmpty]);

  useEffect(() => {
    if (plot?.series.length !== lines.length + 1) return;
    const drawable = (value: number) => (Number.isFinite(value) && (!logarithmic || value > 0) ? value : null);
    plot.setData(uPlot.join(lines.map(({ x, y }) => [x, y.map(drawable)])));
  }, [plot, lines, logarithmic]);

  return (
    <figure className="chart pane" aria-label={title} data-points={lines[0]?.x.length ?? 0}>
      <figcaption>
        <h3>{title}</h3>
        {lines.map((line, position) => {
          const value = valueNear(line, pointed);
          return (
            <span key={position} className="row">
              <span className={`swatch ${line.look ?? ""}`} style={{ color: `var(${line.colour})` }} />
              <span className="muted clipped">{line.label}</span>
              {value !== undefined && (xEnd || pointed !== undefined) && format(value)}
            </span>
          );
        })}
      </figcaption>
      <div ref={frame} className="plot">
        {isEmpty && <p className="muted">{waiting}</p>}
      </div>
      <div className="row help">
        <span className="grow">
          {xLabel} {pointed !== undefined && (formatX ?? formatNumber)(pointed)}
        </span>
        {control}
      </div>
    </figure>
  );
}
