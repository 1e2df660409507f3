import { useState } from "react";
import { describeData, type DataChoice } from "../api";
import { Empty, IconButton, Notice } from "../controls";
import { formatCount, formatShape } from "../values/format";
import { useAnswer } from "../values/useAnswer";
import { Bars, Card, Figures, PictureCard, SampleTile } from "./parts";

const page = 48;
const mostClasses = 100;

export function DataTab({ data }: { data: DataChoice }) {
  const [first, setFirst] = useState(0);
  const { answer, error } = useAnswer({ data, first }, (asked) => describeData(asked.data, asked.first, page));
  if (error) return <Notice kind="error">{error}</Notice>;
  if (!answer) return <Empty title="Loading the data…" />;
  const { rows, rowShape, type, targetShape, classes, classCounts, samples, picture } = answer;
  const commonest = classCounts.reduce((a, b) => Math.max(a, b), 1);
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
      <Figures
        figures={{
          Rows: formatCount(rows),
          "Each row": `${type} ${formatShape(rowShape)}`,
          Target: classes.length > 0 ? `One of ${classes.length} classes` : `Values ${formatShape(targetShape)}`,
        }}
      />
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
          {classes.length > 0 && (
            <Card title={classes.length > mostClasses ? `The first ${mostClasses} classes` : "Classes"}>
              <Bars
                bars={classes.slice(0, mostClasses).map((name, label) => {
                  const count = classCounts[label] ?? 0;
                  return { name, share: count / commonest, text: formatCount(count) };
                })}
              />
            </Card>
          )}
        </div>
      )}
    </>
  );
}
