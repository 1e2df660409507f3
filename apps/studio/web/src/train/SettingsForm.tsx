import type { TrainingSettings } from "../api";
import { Checkbox, Field, Section, Select } from "../controls";
import { isFrozen, type Node } from "../design/draft";
import { DevicePicker } from "../run/DevicePicker";
import { setDevice, useCheckedSet, useStudio } from "../store";
import { tryEdit } from "../store/history";
import { formatCount } from "../values/format";
import { NumberInput, wholeFrom } from "../values/NumberInput";
import { DataPicker } from "./DataPicker";
import { changeSettings } from "./settings";

const numbers = {
  epochs: { title: "Epochs", placeholder: "Automatic", ...wholeFrom(1) },
  batch: { title: "Batch", ...wholeFrom(1) },
  learningRate: {
    title: "Learning rate",
    placeholder: "Scheduled",
    wanted: "a number above 0, such as 0.001",
    accepts: (rate: number) => rate > 0,
  },
  validation: {
    title: "Validation share",
    wanted: "a number from 0 to under 1",
    accepts: (share: number) => share >= 0 && share < 1,
  },
  clip: {
    title: "Clip gradients",
    placeholder: "Never",
    wanted: "a norm above 0",
    accepts: (norm: number) => norm > 0,
  },
  patience: { title: "Patience", placeholder: "Endless", ...wholeFrom(1) },
  shift: { title: "Shift by pixels", placeholder: "0", ...wholeFrom(0) },
  seed: { title: "Seed", ...wholeFrom(0) },
};

/** Data with a target is a table or an array, for which these fields are hidden. */
const noPictureOptions = { normalize: undefined, shift: undefined, flip: undefined };

function Layers() {
  const set = useStudio((state) => state.view.set);
  const graphs = useStudio(({ design }) => design.sets[set]?.graphs) ?? [];
  const graph = graphs.findIndex(({ active }) => active !== false);
  const checked = useCheckedSet()?.graphs[graph];
  const parametersOf = (node: Node) => checked?.nodes[node.id]?.parameters ?? 0;
  const layers = graphs[graph]?.nodes.filter(parametersOf) ?? [];
  const setTrained = (node: Node, trained: boolean) => {
    const { frozen, ...others } = node.notes ?? {};
    const notes = trained ? others : { ...others, frozen: "true" };
    const change = { notes: Object.keys(notes).length > 0 ? notes : undefined };
    tryEdit({ kind: "change", block: { set, graph, path: [] }, item: { kind: "node", name: node.id }, change });
  };
  if (layers.length === 0) return null;
  return (
    <Section title="Layers that learn">
      <div className="layer-list">
        {layers.map((node) => (
          <div key={node.id} className="row">
            <Checkbox label={node.id} checked={!isFrozen(node)} onChange={(trained) => setTrained(node, trained)} />
            <span className="help">{isFrozen(node) ? "frozen" : formatCount(parametersOf(node))}</span>
          </div>
        ))}
      </div>
    </Section>
  );
}

export function SettingsForm({ settings, used }: { settings: TrainingSettings; used?: string }) {
  const catalogue = useStudio((state) => state.catalogue);
  const device = useStudio((state) => state.device);
  const numberField = (name: keyof typeof numbers) => {
    const { title, ...rules } = numbers[name];
    const defaults: Partial<Record<typeof name, number>> = catalogue?.trainingDefaults ?? {};
    return (
      <Field label={title}>
        <NumberInput
          placeholder={defaults[name]?.toString()}
          {...rules}
          value={settings[name]}
          onChange={(value) => changeSettings({ [name]: value })}
        />
      </Field>
    );
  };
  const choiceField = (name: "schedule" | "normalize", label: string, words: string[] = []) => (
    <Field label={label}>
      <Select
        value={settings[name] ?? ""}
        options={[{ value: "", label: "Default" }, ...words]}
        onChange={(word) => changeSettings({ [name]: word || undefined })}
      />
    </Field>
  );
  const flagField = (name: "balanced" | "flip", label: string) => (
    <Checkbox
      label={label}
      checked={settings[name] ?? false}
      onChange={(on) => changeSettings({ [name]: on || undefined })}
    />
  );
  return (
    <>
      <div className="section">
        <DataPicker
          data={settings.data}
          onChange={(data) => changeSettings(data.target ? { data, ...noPictureOptions } : { data })}
        />
      </div>
      <Section title="Options">
        <Field label="Loss">
          <Select
            value={settings.loss ?? ""}
            options={[{ value: "", label: "By the targets" }, ...(catalogue?.losses ?? [])]}
            onChange={(loss) => changeSettings({ loss: loss || undefined })}
          />
        </Field>
        <div className="pairs">
          {numberField("epochs")}
          {numberField("batch")}
          <Field label="Optimizer">
            <Select
              value={settings.optimizer ?? catalogue?.trainingDefaults.optimizer ?? ""}
              options={catalogue?.optimizers ?? []}
              onChange={(optimizer) => changeSettings({ optimizer })}
            />
          </Field>
          {numberField("learningRate")}
          {numberField("validation")}
          {numberField("seed")}
        </div>
        <DevicePicker value={device} onChange={setDevice} used={used} />
      </Section>
      <Layers />
      <Section title="Finer control">
        <div className="pairs">
          {choiceField("schedule", "Schedule", catalogue?.schedules)}
          {numberField("patience")}
          {numberField("clip")}
        </div>
        {flagField("balanced", "Weigh the classes equally")}
      </Section>
      {!settings.data.target && (
        <Section title="For pictures">
          <div className="pairs">
            {choiceField("normalize", "Normalize", catalogue?.normalizations)}
            {numberField("shift")}
          </div>
          {flagField("flip", "Mirror half of them")}
        </Section>
      )}
    </>
  );
}
