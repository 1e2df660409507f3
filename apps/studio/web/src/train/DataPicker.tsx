import { useState } from "react";
import { listData, type DataChoice } from "../api";
import { Button, Field, Select } from "../controls";
import { OpenDialog } from "../files/FileDialog";
import { useAnswer } from "../values/useAnswer";
import { TargetFields, useColumns } from "./ColumnPicker";

const fromFiles = {
  file: { label: "A table or an array…", title: "Choose the data", kinds: ["table", "array", "other"] },
  folder: {
    label: "A folder of pictures…",
    title: "Open the folder that has a folder for each class",
    kinds: ["folder"],
  },
  picture: { label: "A picture to learn…", title: "Choose a picture", kinds: ["image"] },
  target: { title: "Choose the targets", kinds: ["array", "other"] },
} as const;

const keyOf = ({ kind, source }: DataChoice) => `${kind ?? "rows"} ${source}`;

export function DataPicker({ data, onChange }: { data: DataChoice; onChange: (data: DataChoice) => void }) {
  const { answer: named } = useAnswer("data", listData);
  const [choosing, setChoosing] = useState<keyof typeof fromFiles>();
  const { columns, isArray } = useColumns(data);
  const current = named?.find((entry) => keyOf(entry.data) === keyOf(data));
  const options = [
    ...(named ?? []).map((entry) => ({ value: keyOf(entry.data), label: entry.name })),
    ...(current ? [] : [{ value: keyOf(data), label: data.source }]),
    { value: "file", label: fromFiles.file.label },
    { value: "folder", label: fromFiles.folder.label },
    { value: "picture", label: fromFiles.picture.label },
  ];
  const choose = (key: string) => {
    const entry = named?.find((other) => keyOf(other.data) === key);
    if (entry) onChange(entry.data);
    else if (key === "file" || key === "folder" || key === "picture") setChoosing(key);
  };
  const take = (path: string) => {
    if (choosing === "target") onChange({ ...data, target: path });
    else onChange(choosing === "picture" ? { kind: "picture", source: path } : { source: path });
  };
  return (
    <>
      <Field label="Data" help={current?.problem}>
        <Select value={keyOf(data)} options={options} onChange={choose} />
      </Field>
      {columns && <TargetFields data={data} columns={columns} />}
      {isArray && (
        <div className="row">
          <span className="grow clipped help">{data.target ? `Targets: ${data.target}` : "It needs targets."}</span>
          <Button onClick={() => setChoosing("target")}>Choose targets…</Button>
        </div>
      )}
      {choosing && (
        <OpenDialog
          title={fromFiles[choosing].title}
          kinds={[...fromFiles[choosing].kinds]}
          onChoose={take}
          onClose={() => setChoosing(undefined)}
        />
      )}
    </>
  );
}
