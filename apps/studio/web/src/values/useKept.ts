import { create } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { studio, useStudio } from "../store";

const useKeptValues = create(
  persist<Record<string, unknown>>(() => ({}), { name: "weft.kept", storage: createJSONStorage(() => sessionStorage) }),
);

export const keep = (name: string, value: unknown) =>
  useKeptValues.setState({ [`${studio().document?.id} ${name}`]: value });

/** State of the open document that is no part of its design, but lasts through a reload of the page. */
export function useKept<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const key = `${useStudio((state) => state.document?.id)} ${name}`;
  const kept = useKeptValues((values) => values[key]) as Value | undefined;
  return [kept ?? initial, (value) => keep(name, value)];
}
