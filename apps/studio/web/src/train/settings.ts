import { useMemo } from "react";
import type { DataChoice, Score, TrainingSettings, TrainingSummary } from "../api";
import { studio, useStudio } from "../store";
import { tryEdit } from "../store/history";
import { formatNumber, formatPercent } from "../values/format";

const key = "studio.training";

/** Anyone may have written a design's metadata. Settings that make no sense are the server's to refuse. */
function readSettings(text = "{}"): TrainingSettings {
  const fallback = { data: { source: "mnist" } };
  try {
    const settings = JSON.parse(text) as Partial<TrainingSettings>;
    return typeof settings.data?.source === "string" ? { ...settings, data: settings.data } : fallback;
  } catch {
    return fallback;
  }
}

/** They are kept in the design, so they are saved and undone with it. */
export function useSettings(): TrainingSettings {
  const text = useStudio(({ design }) => design.metadata?.[key]);
  return useMemo(() => readSettings(text), [text]);
}

export const useHasSettings = () => useStudio(({ design }) => design.metadata?.[key] !== undefined);

export function changeSettings(change: Partial<TrainingSettings>) {
  const { draft } = studio();
  const text = JSON.stringify({ ...readSettings(draft.metadata?.[key]), ...change });
  tryEdit({ kind: "replace", draft: { ...draft, metadata: { ...draft.metadata, [key]: text } } });
}

export const isUnderWay = ({ state }: TrainingSummary) => ["starting", "running", "paused", "stopping"].includes(state);

export const dataName = ({ source }: DataChoice) => source || "Sample picture";

/** An accuracy or an error, whichever the score holds. */
export const measureOf = (score: Score) => score.accuracy ?? score.rmse ?? NaN;

export function measureFor(isAccuracy: boolean): { name: string; format: (value: number) => string } {
  return isAccuracy ? { name: "accuracy", format: formatPercent } : { name: "RMSE", format: formatNumber };
}

export const measureIn = (score: Score) => measureFor(score.accuracy !== undefined);

export const formatScore = (score?: Score | null) => (score ? measureIn(score).format(measureOf(score)) : "–");
