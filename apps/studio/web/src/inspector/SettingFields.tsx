import { useState } from "react";
import type { Attribute } from "../api";
import { Button, Field, IconButton, Notice, Select, TextInput } from "../controls";
import type { Setting } from "../design/draft";
import { isFormula } from "../design/formulas";
import { keyOf } from "../design/operators";
import { parseSetting, settingText } from "../design/settings";
import { isWired } from "../design/wires";
import { useStudio } from "../store";

interface FieldProps {
  attribute: Attribute;
  value?: Setting;
  /** With nothing, the attribute goes back to its default. */
  onChange: (value?: Setting) => void;
}

const formulaOption = "=";

function SettingField({ attribute, value, onChange }: FieldProps) {
  const types = useStudio((state) => state.catalogue?.types);
  const [wantsFormula, setWantsFormula] = useState(false);
  const { name, type, help, required } = attribute;
  if (isWired(value)) {
    return (
      <Field label={name} help={help}>
        <div className="row">
          <span className="grow clipped">Takes the values of {value.from}</span>
          <IconButton icon="close" label={`Cut the wire to ${name}`} onClick={() => onChange()} />
        </div>
      </Field>
    );
  }
  const words = { flag: ["true", "false"], word: attribute.words, element_type: types }[type as string];
  const commit = (text: string) => {
    onChange(text.trim() && text !== formulaOption ? parseSetting(text, attribute) : undefined);
    setWantsFormula(false);
  };
  const fallback = settingText(attribute.default);
  if (!words || wantsFormula || isFormula(value)) {
    const placeholder = wantsFormula ? "=variable" : required ? "required" : fallback;
    return (
      <Field label={name} help={help}>
        <TextInput
          value={settingText(value)}
          placeholder={placeholder}
          onCommit={(text) => commit(wantsFormula && text ? text.replace(/^=?/, "=") : text)}
        />
      </Field>
    );
  }
  const chosen = settingText(value) || fallback;
  const options = [
    ...new Set([...(fallback ? [] : [""]), ...words, chosen]),
    { value: formulaOption, label: "A variable…" },
  ];
  return (
    <Field label={name} help={help}>
      <Select
        value={chosen}
        options={options}
        onChange={(word) => (word === formulaOption ? setWantsFormula(true) : commit(word))}
      />
    </Field>
  );
}

interface FormProps {
  attributes: Attribute[];
  settings: Record<string, Setting>;
  onChange: (settings: Record<string, Setting>) => void;
}

/** A form for an operator's or a source's settings, drawn from the catalogue. */
export function SettingFields({ attributes, settings, onChange }: FormProps) {
  const change = (key: string) => (value?: Setting) => {
    const { [key]: earlier, ...others } = settings;
    onChange(value === undefined ? others : { ...settings, [key]: value });
  };
  const keys = attributes.map((attribute) => keyOf(attribute, settings));
  return (
    <>
      {attributes.map((attribute) => {
        const key = keyOf(attribute, settings);
        return <SettingField key={attribute.name} attribute={attribute} value={settings[key]} onChange={change(key)} />;
      })}
      {Object.keys(settings)
        .filter((key) => !keys.includes(key))
        .map((key) => (
          <Notice key={key} kind="warning">
            <div className="row">
              <span className="grow">It has no setting “{key}”.</span>
              <Button onClick={() => change(key)()}>Remove</Button>
            </div>
          </Notice>
        ))}
    </>
  );
}
