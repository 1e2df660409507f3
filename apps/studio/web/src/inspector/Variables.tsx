import { useRef } from "react";
import type { Setting, Variable } from "../api";
import { Button, Empty, IconButton, Notice, TextInput } from "../controls";
import { claimName } from "../design/draft";
import { isFormula } from "../design/formulas";
import { parseNumber, parseVariable, settingText } from "../design/settings";
import { useCheckedSet, useStudio } from "../store";
import { edit, tryEdit } from "../store/history";

function parseBound(text: string): number | undefined {
  const bound = text.trim() ? parseNumber(text.trim()) : undefined;
  if (text.trim() && typeof bound !== "number") throw new Error("Type a number.");
  return bound as number | undefined;
}

interface SliderProps {
  variable: Variable;
  value: number;
  onChange: (value: number, gesture: string) => void;
}

/**
 * Whole numbers between whole bounds move by one, since they may be sizes. Where that would leave the slider only a
 * few stops, it moves smoothly. An open end reaches to twice the value.
 */
function rangeOf({ min, max }: Variable, value: number) {
  const reach = Math.max(1, 2 * Math.abs(value));
  const [low, high] = [min ?? (value < 0 ? -reach : 0), max ?? reach];
  const isWhole = [value, low, high].every(Number.isInteger) && high - low > 1;
  return { min: low, max: high, step: isWhole ? 1 : 10 ** Math.floor(Math.log10((high - low) / 100 || 1)) };
}

function Slider({ variable, value, onChange }: SliderProps) {
  // The range holds still while the slider moves, and is worked out again when a value is typed.
  const held = useRef({ key: "", range: rangeOf(variable, value), gesture: "" });
  const keyOf = (value: number) => `${variable.min} ${variable.max} ${value}`;
  if (held.current.key !== keyOf(value))
    held.current = { key: keyOf(value), range: rangeOf(variable, value), gesture: "" };
  return (
    <input
      type="range"
      aria-label={`Slide ${variable.name}`}
      {...held.current.range}
      value={value}
      onPointerDown={() => (held.current.gesture = "")}
      onChange={({ target }) => {
        held.current.key = keyOf(target.valueAsNumber);
        onChange(target.valueAsNumber, (held.current.gesture ||= crypto.randomUUID()));
      }}
    />
  );
}

function VariableRow({ variable, set, place }: { variable: Variable; set: number; place: number }) {
  const checked = useCheckedSet();
  const change = (change: Partial<Variable>, gesture?: string) =>
    edit({ kind: "changeVariable", set, place, change }, gesture);
  const { name, value } = variable;
  const worked: Setting | undefined = checked?.variables[name];
  const fault = checked?.faults.find(({ subject }) => subject === name);
  const bound = (key: "min" | "max") => (
    <TextInput
      label={`${key} of ${name}`}
      placeholder={key}
      value={settingText(variable[key])}
      onCommit={(text) => change({ [key]: parseBound(text) })}
    />
  );
  return (
    <div className="variable">
      <div className="row">
        <TextInput
          label="Name"
          value={name}
          onCommit={(text) => text.trim() !== name && change({ name: text.trim() })}
        />
        <TextInput
          label={`Value of ${name}`}
          value={settingText(value)}
          onCommit={(text) => change({ value: parseVariable(text) })}
        />
        <IconButton
          icon="close"
          label={`Delete ${name}`}
          onClick={() => tryEdit({ kind: "removeVariable", set, place })}
        />
      </div>
      {typeof value === "number" && (
        <div className="row bounds">
          {bound("min")}
          <Slider variable={variable} value={value} onChange={(value, gesture) => change({ value }, gesture)} />
          {bound("max")}
        </div>
      )}
      {isFormula(value) && worked !== undefined && <p className="help clipped">is {settingText(worked)}</p>}
      {fault && <Notice kind="error">{fault.cause}</Notice>}
    </div>
  );
}

export function Variables() {
  const set = useStudio(({ view }) => view.set);
  const variables = useStudio(({ draft }) => draft.sets[set]?.variables) ?? [];
  const add = () => {
    const name = claimName("size", new Set(variables.map(({ name }) => name)));
    tryEdit({ kind: "addVariable", set, variable: { name, value: 8 } });
  };
  return (
    <div className="side-body variables">
      {variables.length === 0 && (
        <Empty title="No variables">A variable can stand in any setting or size, as in =2*width.</Empty>
      )}
      {variables.map((variable, place) => (
        <VariableRow key={`${set} ${place}`} {...{ variable, set, place }} />
      ))}
      <Button icon="add" onClick={add}>
        Add a variable
      </Button>
    </div>
  );
}
