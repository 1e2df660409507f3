import type { Subject } from "./checking";
import type { ElementType, Setting, Source, Wire } from "./design";
import type { Written } from "./documents";
import { get, post, postCancellable } from "./request";

export interface Device {
  /** As requests take it. They also take "auto". */
  id: string;
  name: string;
  float64: boolean;
  /** In bytes. */
  memoryTotal: number;
  memoryUsed: number;
  /** Why it cannot be used. */
  problem: string | null;
}

/** Text for what JSON's numbers cannot hold: "inf", "-inf", "nan" and integers past 2^53. `Number` reads only the last. */
export type Scalar = number | string;

export const toNumber = (value: Scalar) => (value === "inf" ? Infinity : value === "-inf" ? -Infinity : Number(value));

export interface Values {
  shape: number[];
  /** Row-major. */
  values: Scalar[];
}

/** Of the finite elements, and null if there are none. */
export interface Statistics {
  min: number | null;
  max: number | null;
  mean: number | null;
  deviation: number | null;
  nonFinite: number;
  /** Counts in 32 equal bins from `min` to `max`. */
  histogram: number[];
}

export interface ValueSummary {
  type: ElementType;
  shape: number[];
  statistics: Statistics;
  /** Whether it is [H, W], [H, W, 1, 3 or 4] or [3, H, W], apart from leading axes, with sides of 8 or more. */
  looksLikeImage: boolean;
}

export interface Picture {
  /** A PNG as a data address, for `src`. */
  url: string;
  width: number;
  height: number;
}

export interface RunRequest extends Subject {
  device?: string;
  /** In place of the variables' own values. Free sizes such as "batch" may be given too. */
  variables?: Record<string, Setting>;
  /** By "NAME" or "GRAPH/NAME": a source, or typed text with a line for each row, read as a CSV file is. */
  inputs?: Record<string, { source: Source } | { text: string }>;
  /** Whether an input with no value gets random numbers, rather than being a fault. */
  fillAtRandom?: boolean;
  /** Runs in a row, between which buffers keep their values. */
  runs?: number;
  seed?: number;
  /** Whether to time each node too, on the CPU. */
  profile?: boolean;
}

export interface RunOutput extends ValueSummary {
  /** The graph's position in the set. */
  graph: number;
  name: string;
  from: Wire;
}

export interface NodeProfile {
  seconds: number;
  /** Of the whole run's time. */
  share: number;
  flops: number;
  /** Zero if it has no kernel of its own. */
  bytes: number;
}

export interface RunResult {
  /** The server keeps the last eight. */
  id: string;
  device: string;
  deviceDescription: string;
  /** With compiling. */
  seconds: number;
  outputs: RunOutput[];
  notes: string[];
  /** By the graph's position in the set, a space and the node's id. */
  profile?: Record<string, NodeProfile>;
}

/** Any input or node's result. One in a loop's body has a leading axis for the trips. */
export interface ValueAddress {
  result: string;
  graph: number;
  wire: Wire;
}

/** For each axis. A count is cut to what there is, and their product may be 262,144 at most. */
export interface ValueWindow {
  start: number[];
  count: number[];
  step?: number[];
}

/** Cheap after the first call, so it may be polled for memory. */
export const getDevices = () => get<Device[]>("devices");

/** Writes no file. */
export const runSet = (run: RunRequest, signal?: AbortSignal) => postCancellable<RunResult>("run", run, signal);

/** The first request for a wire that is no output runs the set again. */
export const describeValue = (address: ValueAddress, signal?: AbortSignal) =>
  postCancellable<ValueSummary>("values/describe", address, signal);

export const getValues = (address: ValueAddress, window: ValueWindow, signal?: AbortSignal) =>
  postCancellable<Values>("values/window", { ...address, ...window }, signal);

/**
 * `index` counts through the leading axes, and `planes` tells how many there are. Values within 0 to 1, and bytes, are
 * taken as such, and others are stretched. Sides past 2,048 are thinned.
 */
export const getImage = (address: ValueAddress, index = 0, signal?: AbortSignal) =>
  postCancellable<Picture & { planes: number }>("values/image", { ...address, index }, signal);

/** As .csv, .tsv, .npy, .npz, .bin, .raw or .png. */
export const saveValue = (address: ValueAddress, path: string, overwrite = false) =>
  post<Written>("values/save", { ...address, path, overwrite });

/** Saves the outputs that name a file, as `weft run` does. */
export const saveOutputs = (result: string) => post<{ paths: string[] }>("run/save", { result });
