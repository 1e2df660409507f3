import { useState } from "react";
import { describeData, type ColumnPreview, type DataChoice, type DataSummary, type TrainingSettings } from "../api";
import { Bars } from "../charts/Bars";
import { Empty, IconButton, Notice } from "../controls";
import { formatCount, formatShape } from "../values/format";
import { useAnswer } from "../values/useAnswer";
import { ColumnPicker, FormatFields, useColumns } from "./ColumnPicker";
import { Card, Figures, PictureCard } from "./cards";
import { SampleTile } from "./SampleTile";

const page = 48;
const mostClasses = 100;

function ClassBars({ summary: { classes, classCounts } }: { summary: DataSummary }) {
  const commonest = classCounts.reduce((a, b) => Math.max(a, b), 1);
  const bars = classes.slice(0, mostClasses).map((name, label) => {
    const count = classCounts[label] ?? 0;
    return { name, share: count / commonest, text: formatCount(count) };
  });
  return (
    classes.length > 0 && (
      <Card title={classes.length > mostClasses ? `The first ${mostClasses} classes` : "Classes"}>
        <Bars bars={bars} />
      </Card>
    )
  );
}

function Overview({ summary: { rows, rowShape, type, targetShape, classes, notes } }: { summary: DataSummary }) {
  const values = targetShape.every((size) => size === 1) ? "A number" : `Values ${formatShape(targetShape)}`;
  const target = classes.length > 0 ? `One of ${classes.length} classes` : values;
  return (
    <Figures figures={{ Rows: formatCount(rows), "Each row": `${type} ${formatShape(rowShape)}`, Target: target }}>
      {notes.length > 0 && <p className="help notes">{notes.join("\n")}</p>}
    </Figures>
  );
}

function TableView({ settings: { data, loss }, columns }: { settings: TrainingSettings; columns: ColumnPreview[] }) {
  const { answer, error } = useAnswer(data.target ? { data, loss } : null, (asked) =>
    describeData(asked.data, 0, 0, asked.loss),
  );
  const summary = error ? undefined : answer;
  return (
    <>
      {!data.target && <Notice>Choose the column to predict, on the left.</Notice>}
      {error && <Notice kind="error">{error}</Notice>}
      {summary && <Overview summary={summary} />}
      <ColumnPicker data={data} columns={columns} features={summary?.features} />
      {summary && <ClassBars summary={summary} />}
    </>
  );
}

function SampleView({ data }: { data: DataChoice }) {
  const [first, setFirst] = useState(0);
  const { answer, error } = useAnswer({ data, first }, (asked) => describeData(asked.data, asked.first, page));
  if (error) return <Notice kind="error">{error}</Notice>;
  if (!answer) return <Empty title="Loading the data…" />;
  const { rows, classes, samples, picture } = answer;
  const turn = (
    <>
      <span className="help">
        Rows {formatCount(first)} to {formatCount(Math.min(rows, first + page) - 1)}
      </span>
      <IconButton icon="up" label="Earlier rows" disabled={first === 0} onClick={() => setFirst(first - page)} />
      <IconButton
        icon="down"
        label="Later rows"
        disabled={first + page >= rows}
        onClick={() => setFirst(first + page)}
      />
    </>
  );
  return (
    <>
      <Overview summary={answer} />
      {picture ? (
        <PictureCard title="The picture to learn" picture={picture} />
      ) : (
        <div className={classes.length > 0 ? "split wide-first" : ""}>
          <Card title="Samples" aside={turn}>
            <div className="samples">
              {samples.map((sample) => (
                <SampleTile key={sample.row} sample={sample}>
                  <span className="clipped">{sample.target}</span>
                </SampleTile>
              ))}
            </div>
          </Card>
          <ClassBars summary={answer} />
        </div>
      )}
    </>
  );
}

export function DataTab({ settings }: { settings: TrainingSettings }) {
  const { columns, error } = useColumns(settings.data);
  if (columns === null) return <SampleView data={settings.data} />;
  if (!columns && !error) return <Empty title="Loading the data…" />;
  return (
    <>
      {columns ? <TableView settings={settings} columns={columns} /> : <Notice kind="error">{error}</Notice>}
      <Card title="How the file is written">
        <FormatFields data={settings.data} />
      </Card>
    </>
  );
}
