import { describeColumns, type ColumnPreview, type DataChoice } from "../api";
import { Field, Select } from "../controls";
import { useStudio } from "../store";
import { formatCount, formatNumber } from "../values/format";
import { NumberInput, wholeFrom } from "../values/NumberInput";
import { useAnswer } from "../values/useAnswer";
import { Card } from "./cards";
import { changeSettings } from "./settings";

const formatTitles = { separator: "Separator", decimal: "Decimal mark", dates: "Dates", header: "Header" };
const mostColumns = 200;

/** `columns` is null for data that is no table, and undefined until that is known. */
export function useColumns({ kind, source, separator, decimal, dates, header }: DataChoice) {
  const question = { kind, source, separator, decimal, dates, header };
  const { answer, asked, error, busy } = useAnswer(question, describeColumns);
  const known = asked?.source === source && !error ? answer : undefined;
  return { ...known, error: busy ? undefined : error };
}

/** For a file that does not tell how it is written. */
export function FormatFields({ data }: { data: DataChoice }) {
  const formats = useStudio((state) => state.catalogue?.tableFormats);
  return (
    <div className="split">
      {(Object.keys(formatTitles) as (keyof typeof formatTitles)[]).map((key) => (
        <Field key={key} label={formatTitles[key]}>
          <Select
            value={data[key] ?? ""}
            options={[{ value: "", label: "As the file shows" }, ...(formats?.[key] ?? [])]}
            onChange={(word) => changeSettings({ data: { ...data, [key]: word || undefined } })}
          />
        </Field>
      ))}
    </div>
  );
}

export function TargetFields({ data, columns }: { data: DataChoice; columns: ColumnPreview[] }) {
  const change = (changed: Partial<DataChoice>) => changeSettings({ data: { ...data, ...changed } });
  const names = columns.map(({ name }) => name);
  const target = data.target ?? "";
  return (
    <>
      <Field label="Column to predict">
        <Select
          value={target}
          options={names.includes(target) ? names : [{ value: target, label: target || "Choose…" }, ...names]}
          onChange={(name) => change({ target: name, features: undefined })}
        />
      </Field>
      <div className="pairs">
        <Field label="Window">
          <NumberInput
            {...wholeFrom(1)}
            placeholder="No series"
            value={data.window}
            onChange={(window) => change({ window, horizon: window && data.horizon })}
          />
        </Field>
        {data.window && (
          <Field label="Horizon">
            <NumberInput
              {...wholeFrom(1)}
              placeholder="1"
              value={data.horizon}
              onChange={(horizon) => change({ horizon })}
            />
          </Field>
        )}
      </div>
      <p className="help">
        {data.window
          ? `Each answer sees ${data.window} rows, and looks ${data.horizon ?? 1} ahead.`
          : "To forecast a time series, give the number of past rows that each answer sees."}
      </p>
    </>
  );
}

function summaryOf({ kind, low, high, distinct }: ColumnPreview): string {
  if (kind === "number") return `${formatNumber(low)} to ${formatNumber(high)}`;
  return kind === "category" ? `${formatCount(distinct)} categories` : kind;
}

interface ColumnPickerProps {
  data: DataChoice;
  columns: ColumnPreview[];
  /** The columns that loading took, if it succeeded. */
  features?: string[];
}

/** A table's first rows, with a tick on each column that the network reads. */
export function ColumnPicker({ data, columns, features }: ColumnPickerProps) {
  const usual = columns.filter(({ name, leftOut }) => !leftOut && name !== data.target).map(({ name }) => name);
  const used = data.features ?? features ?? usual;
  const shown = columns.slice(0, mostColumns);
  const toggle = (toggled: string) => {
    const names = columns.map(({ name }) => name).filter((name) => used.includes(name) !== (name === toggled));
    changeSettings({ data: { ...data, features: names } });
  };
  return (
    <Card title="Columns" aside={<span className="help">The network reads those that are ticked</span>}>
      <div className="scrolls">
        <table className="listing columns" aria-label="Columns">
          <thead>
            <tr>
              {shown.map((column) => {
                const { name, leftOut, missing } = column;
                const isUsed = used.includes(name);
                return (
                  <th key={name} className={name === data.target ? "target" : ""} title={column.problem || undefined}>
                    <label className="row">
                      <input
                        type="checkbox"
                        checked={isUsed}
                        disabled={isUsed ? used.length === 1 : name === data.target && !data.window}
                        onChange={() => toggle(name)}
                      />
                      <strong className="clipped">{name}</strong>
                    </label>
                    <p>{name === data.target ? "the target" : leftOut && !isUsed ? leftOut : "\u00a0"}</p>
                    <p>{[summaryOf(column), ...(missing ? [`${formatCount(missing)} missing`] : [])].join(", ")}</p>
                  </th>
                );
              })}
            </tr>
          </thead>
          <tbody>
            {columns[0]?.cells.map((_, row) => (
              <tr key={row}>
                {shown.map(({ name, cells }) => (
                  <td key={name} className={name === data.target ? "target" : used.includes(name) ? "" : "muted"}>
                    {cells[row]}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {columns.length > mostColumns && <p className="help">These are the first {mostColumns} of its columns.</p>}
    </Card>
  );
}
