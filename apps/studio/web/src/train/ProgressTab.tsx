import { useState } from "react";
import { describeData, getLearnedPicture, type Score, type Training } from "../api";
import { LineChart, seriesColour, type Line } from "../charts/LineChart";
import { Checkbox, IconButton, Notice } from "../controls";
import { complain, tell } from "../store";
import { formatCount, formatDuration, formatNumber } from "../values/format";
import { useAnswer } from "../values/useAnswer";
import { BaselineWarning } from "./BaselineWarning";
import { Card, Figures, PictureCard } from "./cards";
import { formatScore, isUnderWay, measureFor, measureOf } from "./settings";

/** One figure of each epoch's validation. */
export function validationPoints({ history }: Training, figure: (score: Score) => number): Pick<Line, "x" | "y"> {
  const points = history.flatMap(({ epoch, validation }) => (validation ? [{ epoch, value: figure(validation) }] : []));
  return { x: points.map(({ epoch }) => epoch), y: points.map(({ value }) => value) };
}

/** The training loss, with neighbours averaged so that the batches' noise does not hide its course. */
export function lossPoints({ curve }: Training): Pick<Line, "x" | "y"> {
  const group = Math.ceil(curve.loss.length / 200);
  const means = (values: number[]) =>
    Array.from({ length: Math.ceil(values.length / group) }, (_, place) => {
      const part = values.slice(place * group, (place + 1) * group);
      return part.reduce((sum, value) => sum + value) / part.length;
    });
  return { x: means(curve.epoch), y: means(curve.loss) };
}

function Pictures({ run }: { run: Training }) {
  const goal = useAnswer(run.settings.data, (data) => describeData(data, 0, 0));
  const learnt = useAnswer(
    run.state === "starting" ? null : { id: run.id, state: run.state },
    ({ id }) => getLearnedPicture(id),
    () => (run.state === "running" ? 300 : undefined),
  );
  return (
    <>
      <PictureCard title="The picture" picture={goal.answer?.picture} />
      <PictureCard title="As learnt so far" picture={learnt.answer} />
    </>
  );
}

export function ProgressTab({ run }: { run: Training }) {
  const isPicture = run.settings.data.kind === "picture";
  const [logarithmic, setLogarithmic] = useState(true);
  const measure = measureFor(run.classes.length > 0);
  const validates = run.validation !== null || (run.settings.validation !== 0 && !isPicture && isUnderWay(run));
  const baseline = run.validation?.baseline;
  const validation = { label: "Validation", colour: seriesColour(1), look: "marked" } as const;
  const losses: Line[] = [
    { label: "Training", colour: seriesColour(0), ...lossPoints(run) },
    ...(validates ? [{ ...validation, ...validationPoints(run, (score) => score.loss) }] : []),
  ];
  const scores: Line[] = [{ ...validation, ...validationPoints(run, measureOf) }];
  // A classifier leaves its baseline so far below that drawing it would flatten the line.
  if (baseline !== undefined && run.classes.length === 0) {
    scores.push({ label: "Baseline", colour: "--muted", look: "dashed", x: [0, run.epochs], y: [baseline, baseline] });
  }
  const copy = () => void navigator.clipboard.writeText(run.command).then(() => tell("Copied the command."), complain);
  const axis = { xLabel: "Epoch", xEnd: run.epochs };
  return (
    <>
      {run.error && <Notice kind="error">{run.error}</Notice>}
      {run.state === "interrupted" && <Notice kind="warning">The studio was closed during this run.</Notice>}
      {run.state === "done" && run.validation && <BaselineWarning score={run.validation} />}
      <Figures
        figures={{
          Epoch: run.epochs
            ? `${formatNumber(Math.floor(run.progress * 10) / 10)} of ${formatNumber(run.epochs)}`
            : "–",
          Loss: formatNumber(losses[0]?.y.at(-1)),
          ...(validates && {
            [`Validation ${measure.name}`]: formatScore(run.validation),
            Baseline: baseline === undefined ? "–" : measure.format(baseline),
          }),
          "Samples per second": run.samplesPerSecond ? formatCount(run.samplesPerSecond) : "–",
          Time: run.seconds ? formatDuration(run.seconds) : "–",
          "Time left": isUnderWay(run) && run.secondsLeft ? formatDuration(Math.ceil(run.secondsLeft)) : "–",
        }}
      >
        <progress aria-label="Progress" value={run.epochs ? run.progress / run.epochs : 0} />
      </Figures>
      <div className="charts">
        {isPicture && <Pictures run={run} />}
        <LineChart
          title="Loss"
          lines={losses}
          {...axis}
          logarithmic={logarithmic}
          waiting={isUnderWay(run) ? "Preparing the first step…" : "No step was taken."}
          control={<Checkbox label="Logarithmic" checked={logarithmic} onChange={setLogarithmic} />}
        />
        {validates && (
          <LineChart
            title={run.classes.length > 0 ? "Accuracy" : "RMSE"}
            lines={scores}
            {...axis}
            format={measure.format}
            waiting="The held-out rows are scored after each epoch."
          />
        )}
      </div>
      <Card title="The same from a terminal" aside={<IconButton icon="copy" label="Copy the command" onClick={copy} />}>
        <code className="command">{run.command}</code>
        {run.device && (
          <p className="help notes">
            {[`${formatCount(run.parameters)} parameters, ${run.loss}, on ${run.device}.`, ...run.notes].join("\n")}
          </p>
        )}
      </Card>
    </>
  );
}
