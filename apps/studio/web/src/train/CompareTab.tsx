import { forgetTraining, getTraining, type Training, type TrainingSummary } from "../api";
import { LineChart, seriesColour } from "../charts/LineChart";
import { Empty, IconButton } from "../controls";
import { complain } from "../store";
import { formatCount, formatDuration, formatNumber } from "../values/format";
import { useAnswer } from "../values/useAnswer";
import { useKept } from "../values/useKept";
import { lossPoints, validationPoints } from "./ProgressTab";
import { StateBadge } from "./RunBar";
import { dataName, formatScore, isUnderWay, measureFor, measureOf } from "./settings";

const columns: Record<string, (run: TrainingSummary) => string> = {
  Data: (run) => dataName(run.settings.data),
  Parameters: (run) => formatCount(run.parameters),
  Optimizer: (run) => run.settings.optimizer ?? "adam",
  Rate: (run) => formatNumber(run.settings.learningRate ?? "scheduled"),
  Batch: (run) => String(run.settings.batch ?? 64),
  Epochs: (run) => formatNumber(run.progress, 3),
  Device: (run) => run.device,
  Time: (run) => formatDuration(run.seconds),
  Loss: (run) => formatNumber(run.recentLoss, 3),
  Validation: (run) => formatScore(run.validation),
};

/** Every run of the folder, so that two designs can be compared. At first, the latest on this `data` are drawn. */
export function CompareTab({ runs, data, onChange }: { runs: TrainingSummary[]; data: string; onChange: () => void }) {
  const [ticks, setTicks] = useKept<Record<string, boolean>>("compared", {});
  const usual = runs.filter((run) => dataName(run.settings.data) === data).slice(0, 6);
  const compared = runs.filter((run) => ticks[run.id] ?? usual.includes(run));
  const { answer = [] } = useAnswer(
    compared.map(({ id, state, progress }) => ({ id, state, progress })),
    (asked) => Promise.all(asked.map(({ id }) => getTraining(id))),
  );
  if (runs.length === 0) return <Empty title="No runs to compare">Train, change an option, and train again.</Empty>;

  const colourOf = (run: TrainingSummary) => seriesColour(compared.toReversed().findIndex(({ id }) => id === run.id));
  const drawn = answer.filter((run) => compared.some(({ id }) => id === run.id));
  const line = (run: Training) => ({ label: run.name, colour: colourOf(run) });
  // Accuracies and errors cannot share an axis.
  const classifies = drawn.some((run) => run.classes.length > 0);
  const scored = drawn.filter((run) => run.validation && run.classes.length > 0 === classifies);
  const measure = measureFor(classifies);
  const shared = {
    xLabel: "Epoch",
    xEnd: Math.max(0, ...drawn.map((run) => run.epochs)),
    waiting: "Tick a run below.",
  };
  return (
    <>
      <div className="charts">
        <LineChart
          title="Training loss"
          logarithmic
          lines={drawn.map((run) => ({ ...line(run), ...lossPoints(run) }))}
          {...shared}
        />
        {scored.length > 0 && (
          <LineChart
            title={`Validation ${measure.name}`}
            format={measure.format}
            lines={scored.map((run) => ({ ...line(run), look: "marked", ...validationPoints(run, measureOf) }))}
            {...shared}
          />
        )}
      </div>
      <div className="pane scrolls">
        <table className="listing" aria-label="Runs">
          <thead>
            <tr>
              {["Run", "State", ...Object.keys(columns), ""].map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {runs.map((run) => (
              <tr key={run.id}>
                <td>
                  <label className="row" title={run.command}>
                    <input
                      type="checkbox"
                      style={{ accentColor: `var(${colourOf(run)})` }}
                      checked={compared.includes(run)}
                      onChange={(event) => setTicks({ ...ticks, [run.id]: event.target.checked })}
                    />
                    <span className="clipped">{run.name}</span>
                  </label>
                </td>
                <td>
                  <StateBadge state={run.state} />
                </td>
                {Object.entries(columns).map(([name, cell]) => (
                  <td key={name}>{cell(run)}</td>
                ))}
                <td>
                  <IconButton
                    icon="close"
                    label={`Take ${run.name} off the list. Its model's file stays`}
                    disabled={isUnderWay(run)}
                    onClick={() => void forgetTraining(run.id).then(onChange, complain)}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  );
}
