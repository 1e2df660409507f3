const exactly = (JSON as { rawJSON?: (text: string) => unknown }).rawJSON;

/**
 * JSON.parse, except that numbers which would not be written back as they came stay as text that JSON.stringify
 * passes through. ONNX's slices end at 2^63 - 1, which a double rounds up past the largest int64.
 */
export function parseExactly<Parsed>(text: string): Parsed {
  if (!exactly || !/\d{16}|-0(\.0)?[^.\d]/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) => {
    const source = context?.source ?? "";
    return Object.is(value, -0) || (/^-?\d+$/.test(source) && !Number.isSafeInteger(value)) ? exactly(source) : value;
  });
}

/** Whether two values are the same JSON, whatever the order of their keys. */
export function isEqual(one: unknown, other: unknown): boolean {
  const sorted = (_key: string, value: unknown) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return JSON.stringify(one, sorted) === JSON.stringify(other, sorted);
}
