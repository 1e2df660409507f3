import type { Subject } from "./checking";
import type { ElementType } from "./design";
import { get, post } from "./request";
import type { Picture, Scalar, Values } from "./running";

export interface DataChoice {
  /** "picture" learns a picture's colours from (y, x). Without a kind, `source` and `target` are as `weft train`'s. */
  kind?: "picture";
  /** "mnist", "fashion-mnist" or a path. For a picture, "" is one that is computed. */
  source: string;
  target?: string;
  /** The rest are for tables, and are `weft train`'s options of those names. */
  features?: string[];
  window?: number;
  horizon?: number;
  separator?: string;
  decimal?: string;
  dates?: string;
  header?: string;
}

export interface ColumnPreview {
  name: string;
  kind: string;
  /** Why it is no feature unless chosen, such as "an identifier". */
  leftOut: string;
  /** What would go wrong if it were used. */
  problem: string;
  missing: number;
  /** For categories. */
  distinct: number;
  /** For numbers. */
  low: number;
  high: number;
  cells: string[];
}

export interface NamedData {
  data: DataChoice;
  name: string;
  description: string;
  /** Why it cannot be loaded, and what would fix that. */
  problem: string | null;
}

export interface Sample {
  row: number;
  /** If the row is an image. Otherwise `values` has its first 32. */
  picture?: Picture;
  values?: Scalar[];
  /** In their place, for a table's row or a series' window. */
  text?: string;
  /** The class's name, or the target's values as text. */
  target: string;
}

export interface DataSummary {
  rows: number;
  rowShape: number[];
  type: ElementType;
  targetShape: number[];
  /** Empty for a regression. */
  classes: string[];
  classCounts: number[];
  samples: Sample[];
  /** The columns that are read, if it is a table. */
  features?: string[];
  notes: string[];
  /** The picture to learn. */
  picture?: Picture;
}

/** What is left out takes `weft train`'s default. */
export interface TrainingSettings {
  data: DataChoice;
  loss?: string;
  optimizer?: string;
  batch?: number;
  epochs?: number;
  learningRate?: number;
  validation?: number;
  schedule?: string;
  clip?: number;
  patience?: number;
  /** Whether rare classes count for more. */
  balanced?: boolean;
  normalize?: string;
  shift?: number;
  flip?: boolean;
  seed?: number;
  device?: string;
  /** Node ids, beside those whose note `frozen` is "true". */
  frozen?: string[];
}

export interface Score {
  rows: number;
  loss: number;
  accuracy?: number;
  rmse?: number;
  /** The naive answer's accuracy or rmse. */
  baseline?: number;
  beatsBaseline?: boolean;
}

export interface Epoch {
  /** From 1. It is fractional for one that was stopped part way. */
  epoch: number;
  loss: number;
  seconds: number;
  validation?: Score;
}

/** "interrupted" means that the server ended meanwhile. */
export type TrainingState =
  "starting" | "running" | "paused" | "stopping" | "done" | "stopped" | "failed" | "interrupted";

export interface TrainingSummary {
  id: string;
  name: string;
  document: string | null;
  state: TrainingState;
  error: string | null;
  notes: string[];
  settings: TrainingSettings;
  /** Quoted for a POSIX shell, to be run in the studio's folder. */
  command: string;
  /** The .safetensors file, once there is one. */
  model: string | null;
  /** Milliseconds since 1970. */
  started: number;
  /** The rest are empty or zero while it is starting. */
  device: string;
  parameters: number;
  loss: string;
  classes: string[];
  rowShape: number[];
  /** Epochs done, such as 2.4, and planned. Both count from the first start, through every continuation. */
  progress: number;
  epochs: number;
  recentLoss: number | null;
  samplesPerSecond: number;
  /** Without pauses. */
  seconds: number;
  secondsLeft: number | null;
  /** Of the weights that were kept, or while it runs, of the last epoch. */
  validation: Score | null;
}

export interface Training extends TrainingSummary {
  /** The whole history, thinned to at most 1,000 points, as columns. */
  curve: { epoch: number[]; loss: number[] };
  history: Epoch[];
}

export interface Mistake extends Sample {
  predicted: string;
  /** The probability of the wrong class, or for a regression the row's root mean squared error. */
  amount: number;
}

export interface PlottedAnswer {
  predicted: number;
  /** Null for a forecast past the end of the file. */
  actual: number | null;
  /** For a series, the time of the window's last row. */
  after: string | null;
}

export interface TestReport {
  /** Whether the rows are only those that the run held out of its own data. */
  heldOut: boolean;
  device: string;
  seconds: number;
  score: Score;
  classes: string[];
  /** [true class][predicted class]. Empty for a regression, and past 100 classes. */
  confusion: number[][];
  /** The worst first, 24 at most. */
  mistakes: Mistake[];
  /** For a regression of one number: an even sample of the rows, or a series' last windows. */
  answers?: PlottedAnswer[];
}

export interface LayerView {
  node: string;
  operator: string;
  /** Of one row's result. */
  shape: number[];
  /** [channels, H, W] with at most 32 channels and sides of 64, or else a list of at most 1,024. */
  maps: Values;
  /** [filters, H, W], at most 32: a convolution's on its first input channel, or a first dense layer's as pictures. */
  filters?: Values;
}

export interface Prediction {
  /** Class probabilities, or values. */
  answer: number[];
  classes: string[];
  layers: LayerView[];
}

/** A training run's present weights, even while it runs, or a design with its document's. */
export type ModelChoice = { run: string } | Subject;

export const listData = () => get<NamedData[]>("data");

export const describeData = (data: DataChoice, first = 0, count = 24, loss?: string) =>
  post<DataSummary>("data/describe", { data, first, count, loss });

/** Of a table's first 100,000 rows. Null for data of another kind, of which only an array needs a file of targets. */
export const describeColumns = (data: DataChoice) =>
  post<{ columns: ColumnPreview[] | null; isArray?: boolean }>("data/columns", { data });

/** It answers at once. What goes wrong later shows as the state "failed". */
export const startTraining = (subject: Subject, settings: TrainingSettings, name?: string) =>
  post<Training>("training/start", { ...subject, settings, name });

/** Newest first, those of earlier launches too. */
export const listTrainings = () => get<TrainingSummary[]>("training");

/** Poll it a few times a second. */
export const getTraining = (run: string) => post<Training>("training/get", { run });

export const pauseTraining = (run: string) => post<Training>("training/pause", { run });

/** Keeps the best weights so far, and saves them. */
export const stopTraining = (run: string) => post<Training>("training/stop", { run });

/** A paused run goes on. One that has ended trains its model for `epochs` more, and its history grows. */
export const continueTraining = (run: string, epochs?: number) => post<Training>("training/continue", { run, epochs });

/** Takes a run that has ended off the list. Its model's file stays. */
export const forgetTraining = (run: string) => post<object>("training/forget", { run });

/** On the test part of a named set, or on all of a file. A run's own data is the default. */
export const testModel = (model: ModelChoice, options: { data?: DataChoice; device?: string } = {}) =>
  post<TestReport>("model/test", { ...model, ...options });

/** One row in the data's raw units, such as 784 numbers from 0 to 255. */
export const predictRow = (
  model: ModelChoice,
  row: number[],
  options: { data?: DataChoice } = {},
  signal?: AbortSignal,
) => post<Prediction>("model/predict", { ...model, row, ...options }, signal);

/** What a run that learns a picture makes of it now. */
export const getLearnedPicture = (run: string) => post<Picture>("model/picture", { run });
