import type { ElementType, Setting } from "./design";
import { get } from "./request";

export interface Port {
  name: string;
  /** Only the last port may repeat. */
  count: "one" | "optional" | "one_or_more" | "any";
}

export interface Attribute {
  name: string;
  type: "flag" | "integer" | "number" | "integers" | "numbers" | "word" | "text" | "element_type";
  help: string;
  default?: Setting;
  /** It has no default, and may not be left out. */
  required: boolean;
  min?: number;
  max?: number;
  /** The choices of a word. For another type, words that may stand in for a value. */
  words: string[];
  aliases: string[];
}

export interface Operator {
  name: string;
  aliases: string[];
  category: string;
  help: string;
  inputs: Port[];
  outputs: Port[];
  attributes: Attribute[];
  /** What a node from the palette should start with, so that it behaves as PyTorch's layer does. */
  layerDefaults: Record<string, Setting>;
  /** The names of the graphs that it runs. */
  bodies: string[];
  /** Given one input it owns its weights. Given more, its ports bring them. */
  ownsWeights: boolean;
}

export interface SourceKind {
  name: string;
  help: string;
  attributes: Attribute[];
}

export interface ExportFormat {
  /** Such as ".onnx". A folder's is "/". */
  ending: string;
  name: string;
  help: string;
}

export interface Catalogue {
  operators: Operator[];
  sources: SourceKind[];
  types: ElementType[];
  losses: string[];
  optimizers: string[];
  schedules: string[];
  normalizations: string[];
  /** The words for each way in which tables are written differently. */
  tableFormats: Record<"separator" | "decimal" | "dates" | "header", string[]>;
  trainingDefaults: { batch: number; optimizer: string; seed: number; validation: number };
  exports: ExportFormat[];
}

export const getCatalogue = () => get<Catalogue>("ops");
