import { blocksOf, type DesignSet, type Setting } from "./draft";

export const isFormula = (value: unknown): value is string =>
  typeof value === "string" && value.startsWith("=") && !value.startsWith("==");

/** Rewrites every formula and shape of the set that uses the variable. */
export function renameVariable(set: DesignSet, name: string, renamed: string) {
  // A name before a bracket is a function's, and one after a digit is an exponent.
  const inText = (text: string) => text.replace(/[\w.]+(?![\w.]|\s*\()/g, (word) => (word === name ? renamed : word));
  const inValue = <Kind extends Setting>(value: Kind): Kind =>
    (Array.isArray(value) ? value.map(inValue) : isFormula(value) ? inText(value) : value) as Kind;
  const inSettings = (settings: Record<string, Setting> = {}) => {
    for (const [key, value] of Object.entries(settings)) settings[key] = inValue(value);
  };
  for (const variable of set.variables) variable.value = inValue(variable.value);
  for (const { inputs, nodes, outputs } of set.graphs.flatMap(blocksOf)) {
    for (const input of inputs) {
      if (input.shape) input.shape = input.shape.map((size) => (size === name ? renamed : inValue(size)));
      inSettings(input.source);
    }
    for (const node of nodes) inSettings(node.attributes);
    for (const output of outputs) if (output.file) output.file = inValue(output.file);
  }
}
