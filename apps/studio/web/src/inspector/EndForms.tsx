// The forms of inputs and outputs.
import { useState } from "react";
import type { Source } from "../api";
import { sourceTitles } from "../canvas/labels";
import { Button, Field, Section, Select, TextInput } from "../controls";
import { findBlock, type Block, type Input, type Output } from "../design/draft";
import { requiredSettings } from "../design/fresh";
import { parseShape, shapeText } from "../design/settings";
import { OpenDialog } from "../files/FileDialog";
import { useStudio } from "../store";
import { edit, tryEdit } from "../store/history";
import { SourceField, useSources } from "./NodeForm";
import { SettingFields } from "./SettingFields";

function OrderField({ block, kind, name }: { block: Block; kind: "input" | "output"; name: string }) {
  const list = useStudio(({ draft }) => findBlock(draft, block)?.[`${kind}s`]) ?? [];
  if (list.length < 2) return null;
  const help = block.path.length > 0 ? "A body takes and gives its values by their order" : undefined;
  return (
    <Field label="Order" help={help}>
      <Select
        value={`${list.findIndex((entry) => entry.name === name) + 1}`}
        options={list.map((_, place) => `${place + 1}`)}
        onChange={(place) => tryEdit({ kind: "reorder", block, item: { kind, name }, place: Number(place) - 1 })}
      />
    </Field>
  );
}

export function InputForm({ input, block }: { input: Input; block: Block }) {
  const catalogue = useStudio((state) => state.catalogue);
  const graphs = useStudio(({ design }) => design.sets[block.set]?.graphs) ?? [];
  const [isChoosing, setChoosing] = useState(false);
  const order = <OrderField block={block} kind="input" name={input.name} />;
  if (block.path.length > 0) return <Section title="Settings">{order}</Section>;

  const change = (change: Partial<Input>) =>
    edit({ kind: "change", block, item: { kind: "input", name: input.name }, change });
  const { kind = "", ...settings } = input.source ?? {};
  const kindNamed = (name: string) => catalogue?.sources.find((known) => known.name === name);
  const kinds = (catalogue?.sources ?? []).map(({ name }) => ({ value: name, label: sourceTitles[name] ?? name }));
  const buffers = [...graphs.flatMap(({ outputs }) => outputs.map(({ name }) => name)), input.buffer ?? ""];
  return (
    <>
      <Section title="Settings">
        <Field label="Shape" help="Sizes, variables or formulas. Another word, such as batch, is a free size">
          <TextInput
            value={shapeText(input.shape) ?? ""}
            placeholder="any shape"
            onCommit={(text) => change({ shape: parseShape(text) })}
          />
        </Field>
        <Field label="Type">
          <Select
            value={input.type ?? "float32"}
            options={catalogue?.types ?? []}
            onChange={(type) => change({ type })}
          />
        </Field>
        {order}
      </Section>
      <Section title="Values">
        <Field label="Source" help={kindNamed(kind)?.help}>
          <Select
            value={kind}
            options={[{ value: "", label: "Given when it runs or trains" }, ...kinds]}
            onChange={(kind) =>
              change({ source: kind ? { kind, ...requiredSettings(kindNamed(kind)?.attributes ?? []) } : undefined })
            }
          />
        </Field>
        {kind === "file" && (
          <Button icon="folder" onClick={() => setChoosing(true)}>
            Choose the file…
          </Button>
        )}
        <SettingFields
          attributes={kindNamed(kind)?.attributes ?? []}
          settings={settings}
          onChange={(settings) => change({ source: { kind, ...settings } as Source })}
        />
        <Field
          label="Shared buffer"
          help="An output of this set. If its graph runs later, this reads what the last run left"
        >
          <Select
            value={input.buffer ?? ""}
            options={[{ value: "", label: "None" }, ...new Set(buffers.filter(Boolean))]}
            onChange={(buffer) => change({ buffer: buffer || undefined })}
          />
        </Field>
      </Section>
      {isChoosing && (
        <OpenDialog
          title={`Values for ${input.name}`}
          kinds={["array", "table", "image"]}
          onChoose={(path) => change({ source: { ...settings, kind, path } })}
          onClose={() => setChoosing(false)}
        />
      )}
    </>
  );
}

export function OutputForm({ output, block }: { output: Output; block: Block }) {
  const sources = useSources(block);
  const item = { kind: "output", name: output.name } as const;
  return (
    <Section title="Settings">
      <SourceField label="Gives" from={output.from} to={{ ...item, port: 0 }} {...{ sources, block }} />
      {block.path.length === 0 && (
        <Field label="File" help="Where it is saved: a .csv, .npy, .npz, .bin or .png file, or = and a variable">
          <TextInput
            value={output.file ?? ""}
            placeholder="only shown"
            onCommit={(file) => edit({ kind: "change", block, item, change: { file: file.trim() || undefined } })}
          />
        </Field>
      )}
      <OrderField block={block} {...item} />
    </Section>
  );
}
