import { useState } from "react";
import { getImage, getValues, saveValue, type Statistics, type ValueAddress, type ValueSummary } from "../api";
import { Button, Dialog, IconButton, Notice, Select } from "../controls";
import { SaveDialog } from "../files/FileDialog";
import { tell } from "../store";
import { formatCount, formatNumber, formatShape } from "./format";
import { HeatMap } from "./HeatMap";
import { naturalAxes, type Plane } from "./plane";
import { useAnswer } from "./useAnswer";
import { ValueTable } from "./ValueTable";
import "./values.css";

const looks = { table: "Table", heat: "Heat map", image: "Image" };
type Look = keyof typeof looks;

interface TensorProps {
  name: string;
  address: ValueAddress;
  summary: ValueSummary;
}

function Spread({ statistics: { min, max, mean, deviation, nonFinite, histogram } }: { statistics: Statistics }) {
  const tallest = Math.max(1, ...histogram);
  return (
    <>
      <dl className="spread">
        {Object.entries({ Min: min, Max: max, Mean: mean, Deviation: deviation }).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd title={String(value)}>{formatNumber(value, 3)}</dd>
          </div>
        ))}
        <svg viewBox={`0 0 ${histogram.length} 1`} preserveAspectRatio="none" role="img" aria-label="Histogram">
          <path d={histogram.map((count, bin) => `M${bin} 1v${-count / tallest}h.8V1z`).join("")} />
        </svg>
      </dl>
      {nonFinite > 0 && <Notice kind="warning">Infinite or not a number: {formatCount(nonFinite)}.</Notice>}
    </>
  );
}

function Position(props: { label: string; size: number; value: number; onChange: (value: number) => void }) {
  const { label, size, value, onChange } = props;
  const shared = { min: 0, max: size - 1, value };
  const change = (text: string) => onChange(Math.min(size - 1, Math.max(0, Math.round(Number(text)))));
  return (
    <div className="row position">
      <span className="help">{label}</span>
      <input
        className="grow"
        type="range"
        aria-label={label}
        {...shared}
        onChange={(event) => change(event.target.value)}
      />
      <input type="number" aria-label={`${label} index`} {...shared} onChange={(event) => change(event.target.value)} />
    </div>
  );
}

function ImageView({ address }: { address: ValueAddress }) {
  const [index, setIndex] = useState(0);
  const { answer, error } = useAnswer({ address, index }, (asked, signal) =>
    getImage(asked.address, asked.index, signal),
  );
  return (
    <>
      {error && <Notice kind="error">{error}</Notice>}
      {answer && !error && (
        <div className="value-frame">
          <img className={answer.width < 200 ? "pixels" : ""} src={answer.url} alt="The values as an image" />
        </div>
      )}
      {answer && answer.planes > 1 && <Position label="Image" size={answer.planes} value={index} onChange={setIndex} />}
    </>
  );
}

function PlaneView({ address, summary, look }: Omit<TensorProps, "name"> & { look: Look }) {
  const { shape } = summary;
  const [chosenAxes, setAxes] = useState<[number, number]>();
  const [places, setPlaces] = useState<number[]>([]);
  const [rowAxis, columnAxis] = chosenAxes ?? naturalAxes(summary);
  const index = shape.map((size, axis) => Math.min(places[axis] ?? 0, size - 1));
  const plane: Plane = { address, shape, rowAxis, columnAxis, index };
  const options = shape.map((size, axis) => ({ value: String(axis), label: `Axis ${axis} (${size})` }));
  const chooseRows = (axis: number) => setAxes([axis, axis === columnAxis ? rowAxis : columnAxis]);
  const chooseColumns = (axis: number) => setAxes([axis === rowAxis ? columnAxis : rowAxis, axis]);
  return (
    <>
      {look === "table" ? <ValueTable plane={plane} /> : <HeatMap plane={plane} statistics={summary.statistics} />}
      {shape.length > 2 && (
        <div className="row help axes">
          Rows
          <Select label="Rows" value={String(rowAxis)} options={options} onChange={(axis) => chooseRows(+axis)} />
          Columns
          <Select
            label="Columns"
            value={String(columnAxis)}
            options={options}
            onChange={(axis) => chooseColumns(+axis)}
          />
        </div>
      )}
      {shape.map(
        (size, axis) =>
          size > 1 &&
          axis !== rowAxis &&
          axis !== columnAxis && (
            <Position
              key={axis}
              label={`Axis ${axis}`}
              size={size}
              value={index[axis] ?? 0}
              onChange={(place) => setPlaces(index.with(axis, place))}
            />
          ),
      )}
    </>
  );
}

/** A tensor of a run, of any rank and size, as a table, a heat map or an image. */
export function TensorView({ name, address, summary }: TensorProps) {
  const { shape, type, looksLikeImage, statistics } = summary;
  const [chosen, setLook] = useState<Look>();
  const [dialog, setDialog] = useState<"save" | "large">();
  const elements = shape.reduce((product, size) => product * size, 1);
  const offered = (Object.keys(looks) as Look[]).slice(0, shape.length + 1);
  const look = chosen && offered.includes(chosen) ? chosen : looksLikeImage && elements > 400 ? "image" : "table";
  const whole = { start: shape.map(() => 0), count: shape };
  const { answer } = useAnswer(elements === 1 ? { address, whole } : null, (asked, signal) =>
    getValues(asked.address, asked.whole, signal),
  );
  const lone = answer?.values[0];
  const close = () => setDialog(undefined);
  const save = async (path: string, overwrite: boolean) => {
    const { notes } = await saveValue(address, path, overwrite);
    tell([`Saved ${path}.`, ...notes].join("\n"));
  };
  const body = (
    <>
      <div className="row">
        {elements === 1 ? (
          <output className="lone-value" title={String(lone)}>
            {formatNumber(lone, type === "float64" ? 15 : 7)}
          </output>
        ) : (
          <div className="segments" role="group" aria-label="View">
            {offered.map((option) => (
              <button key={option} aria-pressed={option === look} onClick={() => setLook(option)}>
                {looks[option]}
              </button>
            ))}
          </div>
        )}
        <span className="grow" />
        {!dialog && <Button onClick={() => setDialog("save")}>Save…</Button>}
        {!dialog && elements > 1 && <IconButton icon="fit" label="Enlarge" onClick={() => setDialog("large")} />}
      </div>
      {elements === 0 && <p className="help">It has no elements.</p>}
      {elements > 1 && look === "image" && <ImageView key={shape.join()} address={address} />}
      {elements > 1 && look !== "image" && (
        <PlaneView key={shape.length} address={address} summary={summary} look={look} />
      )}
      {elements > 1 && <Spread statistics={statistics} />}
    </>
  );
  const kind = `${type} ${formatShape(shape)}`;
  return (
    <div className="tensor" role="group" aria-label={`Values of ${name}`}>
      <div className="row">
        <strong className="grow clipped">{name}</strong>
        <span className="mono muted">{kind}</span>
      </div>
      {dialog === "large" ? (
        <Dialog title={`${name}: ${kind}`} onClose={close}>
          <div className="tensor large">{body}</div>
        </Dialog>
      ) : (
        body
      )}
      {dialog === "save" && (
        <SaveDialog
          title={`Save ${name}`}
          name={name}
          extensions={look === "image" ? [".png", ".npy", ".csv", ".bin"] : [".csv", ".npy", ".png", ".bin"]}
          onSave={save}
          onClose={close}
        />
      )}
    </div>
  );
}
