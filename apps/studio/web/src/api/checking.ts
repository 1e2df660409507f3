import type { Design, ElementType, Setting } from "./design";
import { post } from "./request";

export interface PortType {
  type: ElementType;
  /** A size that follows a free one is text: "batch", "4*batch" or "?". */
  shape: (number | string)[];
}

export interface Fault {
  /** A node's id, or an input's, output's or variable's name. Empty for the graph as a whole. */
  subject: string;
  /** Without the place, for showing on the node. */
  cause: string;
  /** With the place, for showing in a list. */
  message: string;
}

export interface CheckedNode {
  /** The catalogue's name, where the design has an alias. */
  operator: string;
  /** By port, as far as they are used. Null where it depends on data or on a fault. */
  results: (PortType | null)[];
  parameters: number;
  /** For one row if the batch is free. A multiplication with its addition counts as two. */
  flops: number;
  weights: { name: string; shape: number[] }[];
  /** Only where the document has weights: whether this node's still fit, or start afresh. */
  stored?: "kept" | "fresh";
}

export interface CheckedGraph {
  /** By name, those of bodies too. */
  inputs: Record<string, PortType | null>;
  /** By id, those in bodies too. */
  nodes: Record<string, CheckedNode>;
  outputs: (PortType | null)[];
  parameters: number;
  flops: number;
  faults: Fault[];
}

export interface CheckedSet {
  /** The values of those that have no fault. */
  variables: Record<string, Setting>;
  graphs: CheckedGraph[];
  /** Those of the variables and the graphs' names. */
  faults: Fault[];
}

export interface CheckedDesign {
  /** In the design's order. Empty if the design could not be read at all. */
  sets: CheckedSet[];
  /** All of them. */
  faults: Fault[];
}

/** A design as the page holds it now, and the document whose weights go with it. */
export interface Subject {
  design: Design;
  document?: string;
  /** A set's position. The first by default. */
  set?: number;
}

export const checkDesign = (subject: Subject, signal?: AbortSignal) => post<CheckedDesign>("check", subject, signal);
