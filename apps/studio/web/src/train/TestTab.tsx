import { useState } from "react";
import { testModel, type DataChoice, type ModelChoice, type TestReport } from "../api";
import { ConfusionMatrix } from "../charts/ConfusionMatrix";
import { Button, Empty, Notice } from "../controls";
import { OpenDialog } from "../files/FileDialog";
import { DeviceSelect } from "../run/DevicePicker";
import { formatCount, formatDuration, formatNumber, formatPercent } from "../values/format";
import { useAnswer } from "../values/useAnswer";
import { useKept } from "../values/useKept";
import { AnswerPlot } from "./AnswerPlot";
import { useColumns } from "./ColumnPicker";
import { BaselineWarning } from "./BaselineWarning";
import { Card, Figures } from "./cards";
import { SampleTile } from "./SampleTile";
import { formatScore, measureIn } from "./settings";

/** A model with the data that it is meant for. `version` changes when its weights have, and have come to rest. */
export interface Trained {
  model: ModelChoice;
  data: DataChoice;
  version: string;
}

function Report({ report: { score, classes, confusion, mistakes, answers, seconds, device } }: { report: TestReport }) {
  const measure = measureIn(score);
  return (
    <>
      <Figures
        figures={{
          [`Test ${measure.name}`]: formatScore(score),
          "Naive baseline": score.baseline === undefined ? "–" : measure.format(score.baseline),
          Loss: formatNumber(score.loss, 3),
          Rows: formatCount(score.rows),
          [`Time on ${device}`]: formatDuration(seconds),
        }}
      />
      <BaselineWarning score={score} />
      {answers && <AnswerPlot answers={answers} />}
      <div className="split">
        {confusion.length > 0 && (
          <Card title="Confusion" aside={<span className="help">Rows are true classes, and columns are answers</span>}>
            <div className="scrolls">
              <ConfusionMatrix classes={classes} counts={confusion} />
            </div>
          </Card>
        )}
        <Card title="Worst mistakes" aside={<span className="help">Its answer in red, then the truth</span>}>
          {mistakes.length === 0 && <p className="help">It made none.</p>}
          <div className="samples">
            {mistakes.map((mistake) => (
              <SampleTile key={mistake.row} sample={mistake}>
                <span className="clipped wrong" title={mistake.predicted}>
                  {mistake.predicted} {classes.length > 0 && <small>{formatPercent(mistake.amount, 0)}</small>}
                </span>
                <span className="clipped muted" title={mistake.target}>
                  {mistake.target}
                </span>
              </SampleTile>
            ))}
          </div>
        </Card>
      </div>
    </>
  );
}

function describeRows(source: string, ownSource: string, heldOut: boolean) {
  if (["mnist", "fashion-mnist"].includes(source)) return "On the test images, which training never saw.";
  const name = source || "the picture";
  if (heldOut) return `On the rows of ${name} that were held out for validation.`;
  return `On all of ${name}. ${source === ownSource ? "Any rows that were trained on flatter the score." : ""}`;
}

export function TestTab({ model, data: own, version }: Trained) {
  const [otherFile, setOtherFile] = useKept(`test file for ${own.source}`, "");
  const [isChoosing, setChoosing] = useState(false);
  const { columns } = useColumns(own);
  const data = otherFile ? { ...own, source: otherFile } : own;
  const [device, setDevice] = useKept("test device", "auto");
  const [presses, setPresses] = useState(0);
  const { answer, error, busy } = useAnswer({ model, data, device, version, presses }, (asked) =>
    testModel(asked.model, { data: asked.data, device: asked.device }),
  );
  return (
    <>
      <div className="row training-bar">
        <span className="grow help">{!busy && answer && describeRows(data.source, own.source, answer.heldOut)}</span>
        {columns && <Button onClick={() => setChoosing(true)}>Another file…</Button>}
        {isChoosing && (
          <OpenDialog
            title="Choose a table to test on"
            kinds={["table"]}
            onChoose={setOtherFile}
            onClose={() => setChoosing(false)}
          />
        )}
        <DeviceSelect label="Device to test on" value={device} onChange={setDevice} />
        <Button disabled={busy} onClick={() => setPresses(presses + 1)}>
          Test again
        </Button>
      </div>
      {busy && <Empty title="Testing…" />}
      {!busy && (error ? <Notice kind="error">{error}</Notice> : answer && <Report report={answer} />)}
    </>
  );
}
