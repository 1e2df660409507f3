import { useCallback, useLayoutEffect, useMemo, useRef } from "react";

/** Hands back the earlier object for each that is unchanged, so that React Flow redraws only the others. */
export function useStable<Part extends { id: string }>(parts: Part[]): Part[] {
  const earlier = useRef({ parts, bySignature: new Map<string, Part>() });
  return useMemo(() => {
    const signed = parts.map((part) => [JSON.stringify(part), part] as const);
    const last = earlier.current;
    const bySignature = new Map(
      signed.map(([signature, part]) => [signature, last.bySignature.get(signature) ?? part]),
    );
    const kept = [...bySignature.values()];
    const isSame = kept.length === last.parts.length && kept.every((part, place) => part === last.parts[place]);
    earlier.current = { parts: isSame ? last.parts : kept, bySignature };
    return earlier.current.parts;
  }, [parts]);
}

/** The same function at every render. React Flow has all its boxes look for changes whenever a handler is new. */
export function useHandler<Given extends unknown[]>(handler: (...given: Given) => void) {
  const latest = useRef(handler);
  useLayoutEffect(() => void (latest.current = handler));
  return useCallback((...given: Given) => latest.current(...given), []);
}
