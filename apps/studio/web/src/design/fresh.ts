// What the palette offers, and what each choice starts as.
import type { Attribute, Catalogue, Operator, Setting } from "../api";
import { claimName, emptyGraph, type Entry, type Graph, type Input } from "./draft";

export interface Choice {
  name: string;
  aliases: string[];
  category: string;
  help: string;
  takesWire: boolean;
  givesWire: boolean;
  /** `names` are those of the graph's inputs and nodes, and `outputs` those that an output may not have. */
  make(names: Set<string>, outputs: Set<string>): Entry;
}

/** Worth setting from the start, though the catalogue lets them be left out. */
const usual: Record<string, Record<string, Setting>> = {
  Dense: { outputs: 64 },
  Conv: { channels: 16, kernel: 3 },
  ConvTranspose: { channels: 16, kernel: 3 },
  Resize: { scales: [1, 1, 2, 2] },
  Resample: { scales: [2, 2] },
  AffineGrid: { size: [1, 1, 8, 8] },
  MelWeightMatrix: {
    num_mel_bins: 40,
    dft_length: 512,
    sample_rate: 16000,
    lower_edge_hertz: 0,
    upper_edge_hertz: 8000,
  },
  Reshape: { shape: [0, -1] },
  Expand: { shape: [1] },
  Split: { num_outputs: 2 },
  Slice: { starts: [0], ends: [1], axes: [-1] },
  Pad: { before: [1], after: [1] },
  Clip: { min: 0, max: 1 },
  Loop: { count: 10 },
};

/** For attributes that must be given. */
const byName: Record<string, Setting> = {
  kernel: 2,
  shape: [4, 4],
  axes: [0],
  equation: "ij,jk->ik",
  depth: 10,
  blocksize: 2,
  size: 5,
  width: 2,
  height: 2,
  repeats: [1, 1, 2, 2],
  pooled_shape: [2, 2],
  image_shape: [4, 4],
  block_shape: [2, 2],
  frame_step: 16,
  hidden: 32,
  count: 1000,
  features: 32,
  path: "",
};

export function requiredSettings(attributes: Attribute[]): Record<string, Setting> {
  const starting = ({ name, type, words, min }: Attribute): Setting => {
    if (type === "element_type") return "float32";
    return byName[name] ?? words[0] ?? (type === "text" ? "" : type === "flag" ? false : Math.max(1, min ?? 1));
  };
  return Object.fromEntries(
    attributes.filter(({ required }) => required).map((entry) => [entry.name, starting(entry)]),
  );
}

/** A loop's body starts by handing its value back unchanged. */
function freshBody(operator: Operator, names: Set<string>): Graph {
  const wanted = { Loop: ["trip", "carried"], Scan: ["slice"] }[operator.name] ?? [];
  const inputs = wanted.map((name) => ({ name: claimName(name, names) }));
  const from = inputs.at(-1)?.name ?? "";
  return { ...emptyGraph(), inputs, outputs: [{ name: from ? "next" : "result", from }] };
}

function operatorChoice(operator: Operator): Choice {
  return {
    ...operator,
    takesWire: operator.inputs.length > 0,
    givesWire: true,
    make(names) {
      const name = claimName(operator.name.replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase(), names);
      const attributes = {
        ...requiredSettings(operator.attributes),
        ...operator.layerDefaults,
        ...usual[operator.name],
      };
      const bodies = operator.bodies.map(() => freshBody(operator, names));
      const value = { id: name, operator: operator.name, inputs: [], attributes, ...(bodies.length > 0 && { bodies }) };
      return { kind: "node", name, value };
    },
  };
}

const ends = { category: "ends", aliases: [], takesWire: false, givesWire: true };

function inputChoice(title: string, help: string, settings: Omit<Input, "name">): Choice {
  const make = (names: Set<string>): Entry => {
    const name = claimName(title.toLowerCase(), names);
    return { kind: "input", name, value: { name, ...settings } };
  };
  return { ...ends, name: title, help, make };
}

const outputChoice: Choice = {
  ...ends,
  name: "Output",
  help: "A result, to show, save or train on",
  takesWire: true,
  givesWire: false,
  make(_names, outputs) {
    const name = claimName("output", outputs);
    return { kind: "output", name, value: { name, from: "" } };
  },
};

export function choicesOf(catalogue: Catalogue | undefined, isBody: boolean): Choice[] {
  const inputs = isBody
    ? [inputChoice("Input", "A value that the loop hands to its body", {})]
    : [
        inputChoice("Input", "Where data comes in. It starts in the shape of MNIST's digits", {
          shape: ["batch", 1, 28, 28],
        }),
        inputChoice("Numbers", "An input with values that you type", {
          shape: [2, 3],
          source: { kind: "constant", value: [1, 2, 3, 4, 5, 6] },
        }),
      ];
  return [...inputs, outputChoice, ...(catalogue?.operators.map(operatorChoice) ?? [])];
}
