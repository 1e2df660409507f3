import { useCallback } from "react";
import type { PlottedAnswer } from "../api";
import { LineChart, seriesColour, type Line } from "../charts/LineChart";

/** The points for which `y` gives a number, with `x` rising. */
function pointsOf(answers: PlottedAnswer[], y: (answer: PlottedAnswer) => number | null): Pick<Line, "x" | "y"> {
  const known = answers.flatMap((answer, x) => (y(answer) === null ? [] : [{ x, y: y(answer) ?? 0 }]));
  return { x: known.map((point) => point.x), y: known.map((point) => point.y) };
}

function Forecast({ answers }: { answers: PlottedAnswer[] }) {
  const timeAt = useCallback((place: number) => answers[place]?.after ?? "", [answers]);
  const lastKnown = answers.findLastIndex(({ actual }) => actual !== null);
  const ahead = pointsOf(answers, (answer) => (answers.indexOf(answer) > lastKnown ? answer.predicted : null));
  const lines: Line[] = [
    { label: "Actual", colour: "--muted", ...pointsOf(answers, ({ actual }) => actual) },
    { label: "Predicted", colour: seriesColour(0), ...pointsOf(answers, ({ predicted }) => predicted) },
    { label: "Past the end", colour: seriesColour(1), look: "marked", ...ahead },
  ];
  return <LineChart title="Forecast" lines={lines} xLabel="Made after" formatX={timeAt} />;
}

function Scatter({ answers }: { answers: PlottedAnswer[] }) {
  const sorted = answers.toSorted((a, b) => (a.actual ?? 0) - (b.actual ?? 0));
  // A chart holds one value for each x, so equal ones are parted by too little to see.
  const range = (sorted.at(-1)?.actual ?? 0) - (sorted[0]?.actual ?? 0) || 1;
  const x = sorted.map(({ actual }, place) => (actual ?? 0) + place * range * 1e-9);
  const ends = [x[0] ?? 0, x.at(-1) ?? 0];
  const lines: Line[] = [
    { label: "Predicted", colour: seriesColour(0), look: "dots", x, y: sorted.map(({ predicted }) => predicted) },
    { label: "Exact", colour: "--muted", look: "dashed", x: ends, y: ends },
  ];
  return <LineChart title="Predicted against actual" lines={lines} xLabel="Actual" />;
}

export function AnswerPlot({ answers }: { answers: PlottedAnswer[] }) {
  return answers[0]?.after ? <Forecast answers={answers} /> : <Scatter answers={answers} />;
}
