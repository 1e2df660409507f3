import { TextInput } from "../controls";

interface NumberInputProps {
  value: number | undefined;
  /** An empty field gives undefined. */
  onChange: (value: number | undefined) => void;
  /** What `accepts` takes, to follow "Type". */
  wanted: string;
  accepts: (value: number) => boolean;
  placeholder?: string;
  label?: string;
}

export const wholeFrom = (least: number) => ({
  wanted: `a whole number from ${least}`,
  accepts: (value: number) => Number.isSafeInteger(value) && value >= least,
});

export function NumberInput({ value, onChange, wanted, accepts, ...rest }: NumberInputProps) {
  const commit = (text: string) => {
    if (text.trim() === "") return onChange(undefined);
    // No thousands follow a lone zero, so that comma can only be a decimal one.
    const number = Number(text.trim().replace(/^0,/, "0."));
    if (!Number.isFinite(number) || !accepts(number)) throw new Error(`Type ${wanted}.`);
    onChange(number);
  };
  return <TextInput value={value?.toString() ?? ""} onCommit={commit} {...rest} />;
}
