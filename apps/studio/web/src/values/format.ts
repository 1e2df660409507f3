import type { Scalar } from "../api";

/** Whole numbers in full, and others to so many digits. */
export function formatNumber(value: Scalar | null | undefined, digits = 4): string {
  if (typeof value !== "number") return value ?? "–";
  if (Number.isSafeInteger(value)) return String(value);
  const size = Math.abs(value);
  if (size < 1e-4 || size >= 1e9) return value.toExponential(digits - 1).replace(/\.?0+e/, "e");
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

export const formatCount = (count: number) => Math.round(count).toLocaleString("en-US");

export const formatPercent = (share: number, decimals = 2) => `${(share * 100).toFixed(decimals)}%`;

export const formatShape = (shape: (number | string)[]) => `[${shape.join(", ")}]`;

export const formatBytes = (bytes: number) =>
  bytes >= 2 ** 30 ? `${(bytes / 2 ** 30).toFixed(1)} GiB` : `${Math.round(bytes / 2 ** 20)} MiB`;

export function formatDuration(seconds: number): string {
  if (seconds < 1) return `${formatNumber(seconds * 1000, seconds < 0.01 ? 2 : 3)} ms`;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}
