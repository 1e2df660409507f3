// A `.weft` file's JSON, as docs/formats.md defines it. The server always sends the long form, which has `sets`, and
// objects for inputs and outputs.

/** "float32", "int64", "bool", ...: see `Catalogue.types`. */
export type ElementType = string;
/** The top left corner on the canvas. */
export type Position = [x: number, y: number];
/** Text that starts with "=" is a formula. "inf", "-inf" and "nan" are those numbers. */
export type Setting = boolean | number | string | (number | string)[];
/** "id", "id:port" by the port's name or number, or "" for an optional port that is skipped. */
export type Wire = string;

export interface Source {
  kind: string;
  [setting: string]: Setting;
}

export interface GraphInput {
  name: string;
  type?: ElementType;
  /** Numbers, variables, formulas, or other words for free sizes, such as "batch". */
  shape?: (number | string)[];
  /** The name of an output of any graph in the set. */
  buffer?: string;
  source?: Source;
  position?: Position;
}

export interface GraphNode {
  /** Unique among the graph's inputs and nodes, its bodies' included. */
  id: string;
  operator: string;
  inputs?: Wire[];
  attributes?: Record<string, Setting | { from: Wire }>;
  bodies?: Graph[];
  preprocessing?: boolean;
  /** Training in the studio leaves a node alone if its note `frozen` is "true". */
  notes?: Record<string, string>;
  position?: Position;
}

export interface GraphOutput {
  name: string;
  from: Wire;
  file?: string;
  position?: Position;
}

export interface Graph {
  name?: string;
  visible?: boolean;
  active?: boolean;
  inputs: GraphInput[];
  /** A node comes after those that it reads. */
  nodes: GraphNode[];
  outputs: GraphOutput[];
}

export interface Variable {
  name: string;
  value: Setting;
  min?: number;
  max?: number;
}

export interface DesignSet {
  name?: string;
  variables?: Variable[];
  graphs: Graph[];
}

export interface Design {
  format: "weft-design";
  version: number;
  /** "studio.training" holds a `TrainingSettings` as JSON text, which the templates fill in. */
  metadata?: Record<string, string>;
  sets: DesignSet[];
}
