import { useState } from "react";
import type { GraphInput, RunRequest } from "../api";
import { Button, Field, Select } from "../controls";
import { OpenDialog } from "../files/FileDialog";
import { formatShape } from "../values/format";

/** Where a run takes an input's values from. The text and the path are kept while another kind is tried. */
export interface Feed {
  kind: "design" | "normal" | "uniform" | "text" | "file";
  text?: string;
  path?: string;
}

export const defaultFeed = (input: GraphInput): Feed => ({
  kind: (input.source ?? input.buffer) ? "design" : "normal",
});

export function requestOf({ kind, text = "", path = "" }: Feed): NonNullable<RunRequest["inputs"]>[string] | undefined {
  if (kind === "design") return undefined;
  if (kind === "text") return { text };
  return { source: kind === "file" ? { kind, path } : { kind } };
}

function designedFeed({ buffer, source }: GraphInput) {
  if (buffer) return [{ value: "design", label: `The design's buffer: ${buffer}` } as const];
  return source ? [{ value: "design", label: `The design's source: ${source.path ?? source.kind}` } as const] : [];
}

interface InputChoiceProps {
  name: string;
  input: GraphInput;
  feed: Feed;
  onChange: (feed: Feed) => void;
}

export function InputChoice({ name, input, feed, onChange }: InputChoiceProps) {
  const [isChoosing, setChoosing] = useState(false);
  const options = [
    ...designedFeed(input),
    { value: "normal", label: "Random numbers, normal" },
    { value: "uniform", label: "Random numbers, 0 to 1" },
    { value: "text", label: "Typed values" },
    { value: "file", label: "A file" },
  ] as const;
  const choose = (kind: Feed["kind"]) =>
    kind === "file" && !feed.path ? setChoosing(true) : onChange({ ...feed, kind });
  return (
    <Field label={name}>
      <span className="input-type mono muted clipped">
        {input.type ?? "float32"} {input.shape && formatShape(input.shape)}
      </span>
      <Select value={feed.kind} options={options} onChange={choose} />
      {feed.kind === "text" && (
        <textarea
          className="mono"
          aria-label={`Typed values of ${name}`}
          rows={3}
          spellCheck={false}
          placeholder={"A line for each row:\n1, 2, 3\n4, 5, 6"}
          value={feed.text ?? ""}
          onChange={(event) => onChange({ ...feed, text: event.target.value })}
        />
      )}
      {feed.kind === "file" && (
        <div className="row">
          <span className="grow clipped mono" title={feed.path}>
            {feed.path}
          </span>
          <Button onClick={() => setChoosing(true)}>Change…</Button>
        </div>
      )}
      {isChoosing && (
        <OpenDialog
          title={`Values for ${name}`}
          kinds={["array", "table", "image", "other"]}
          onChoose={(path) => onChange({ ...feed, kind: "file", path })}
          onClose={() => setChoosing(false)}
        />
      )}
    </Field>
  );
}
