// The controls that every screen shares. Plain <input>, <select> and <textarea> are styled too.
import { createContext, useContext, useEffect, useId, useRef, useState } from "react";
import type { ButtonHTMLAttributes, ReactNode } from "react";
import { Icon, type IconName } from "./Icon";
import "./controls.css";

export { Icon };

type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement>;

export function Button(props: ButtonProps & { kind?: "primary" | "quiet" | "danger"; icon?: IconName }) {
  const { kind = "", icon, children, ...rest } = props;
  return (
    <button type="button" className={`button ${kind}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ icon, label, ...rest }: ButtonProps & { icon: IconName; label: string }) {
  return (
    <button type="button" className="button quiet square" aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

const FieldId = createContext<string | undefined>(undefined);

/** A label above the TextInput or Select within. */
export function Field({ label, help, children }: { label: string; help?: ReactNode; children: ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <FieldId.Provider value={id}>{children}</FieldId.Provider>
      {help && <p className="help">{help}</p>}
    </div>
  );
}

interface TextInputProps {
  value: string;
  /** Called on Enter or on leaving. It refuses the text by throwing an error, whose message is then shown. */
  onCommit: (text: string) => void;
  /** For an input outside a Field. */
  label?: string;
  placeholder?: string;
  /** The id of a <datalist>. */
  list?: string;
}

export function TextInput({ value, onCommit, label, ...rest }: TextInputProps) {
  const id = useContext(FieldId);
  const [typed, setTyped] = useState<string>();
  const [refusal, setRefusal] = useState<string>();
  const reset = () => {
    setTyped(undefined);
    setRefusal(undefined);
  };
  const commit = () => {
    try {
      if (typed !== undefined && typed !== value) onCommit(typed);
      reset();
    } catch (error) {
      setRefusal(messageOf(error));
    }
  };
  return (
    <div className="field grow">
      <input
        id={label ? undefined : id}
        aria-label={label}
        aria-invalid={refusal !== undefined}
        data-committed={typed === undefined || undefined}
        spellCheck={false}
        autoComplete="off"
        value={typed ?? value}
        onChange={(event) => setTyped(event.target.value)}
        onBlur={commit}
        onKeyDown={({ key }) => {
          if (key === "Enter") commit();
          if (key === "Escape") reset();
        }}
        {...rest}
      />
      {refusal && <Notice kind="error">{refusal}</Notice>}
    </div>
  );
}

interface SelectProps<Value> {
  value: Value;
  options: readonly (Value | { value: Value; label: string })[];
  onChange: (value: Value) => void;
  /** For a list outside a Field. */
  label?: string;
  disabled?: boolean;
}

export function Select<Value extends string>({ value, options, onChange, label, disabled }: SelectProps<Value>) {
  const id = useContext(FieldId);
  return (
    <select
      id={label ? undefined : id}
      aria-label={label}
      value={value}
      disabled={disabled}
      onChange={(event) => onChange(event.target.value as Value)}
    >
      {options
        .map((option) => (typeof option === "string" ? { value: option, label: option } : option))
        .map((option, place) => (
          <option key={place} value={option.value}>
            {option.label}
          </option>
        ))}
    </select>
  );
}

export function Checkbox(props: { label: string; checked: boolean; onChange: (checked: boolean) => void }) {
  return (
    <label className="row">
      <input type="checkbox" checked={props.checked} onChange={(event) => props.onChange(event.target.checked)} />
      {props.label}
    </label>
  );
}

/** A titled part of a side panel. */
export function Section({ title, action, children }: { title: string; action?: ReactNode; children?: ReactNode }) {
  return (
    <section className="section" aria-label={title}>
      <header className="row">
        <h3 className="grow clipped">{title}</h3>
        {action}
      </header>
      {children}
    </section>
  );
}

export function Tabs<Tab extends string>(props: {
  tabs: Record<Tab, string>;
  chosen: Tab;
  onChoose: (tab: Tab) => void;
}) {
  return (
    <div className="tabs" role="tablist">
      {(Object.keys(props.tabs) as Tab[]).map((tab) => (
        <button key={tab} role="tab" aria-selected={tab === props.chosen} onClick={() => props.onChoose(tab)}>
          {props.tabs[tab]}
        </button>
      ))}
    </div>
  );
}

export function Notice({ kind = "note", children }: { kind?: "note" | "warning" | "error"; children: ReactNode }) {
  return (
    <div className={`notice ${kind}`} role={kind === "error" ? "alert" : "status"}>
      {children}
    </div>
  );
}

/** What stands where there is nothing yet. It says what to do next. */
export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** Modal for as long as it is mounted. Its buttons go in a <div className="actions">. */
export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const element = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    element.current?.showModal();
    const text = element.current?.querySelector<HTMLInputElement>("input:not([type])");
    text?.focus();
    text?.select();
  }, []);
  return (
    <dialog ref={element} aria-label={title} onClose={onClose}>
      <header className="row">
        <h2 className="grow clipped">{title}</h2>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </header>
      <div className="dialog-body">{children}</div>
    </dialog>
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
