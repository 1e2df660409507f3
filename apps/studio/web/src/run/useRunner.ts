import { useEffect, useState } from "react";
import { create } from "zustand";
import { runSet, type RunRequest, type RunResult } from "../api";
import { useStudio, useSubject } from "../store";
import { useAnswer } from "../values/useAnswer";
import { useActiveGraphs } from "./useActiveGraphs";

type RunOptions = Pick<RunRequest, "inputs" | "variables" | "runs" | "seed" | "profile">;

interface LastRun {
  result?: RunResult;
  error?: string;
  busy: boolean;
  /** Whether the design or the inputs have changed since `result`. */
  outdated: boolean;
  /** Why the set cannot run. */
  obstacle?: string;
  start?: () => void;
  cancel?: () => void;
}

/** What `useRunner` last saw, for the panels that show it. */
export const useLastRun = create<LastRun>(() => ({ busy: false, outdated: false }));

/** A set with more work than this for each row waits for its first Run. */
const modestFlops = 2e9;

/** Runs the open set when asked, and if `live`, whenever it changes while its values are on show. */
export function useRunner(options: RunOptions, live: boolean) {
  const subject = useSubject();
  const { active, fault } = useActiveGraphs();
  const device = useStudio((state) => state.device);
  const isShown = useStudio(({ panel, wire }) => panel === "run" || wire !== undefined);
  const [presses, setPresses] = useState(0);
  const [cancelled, setCancelled] = useState(false);
  const [sent, setSent] = useState<string>();

  const graphs = subject.design.sets[subject.set ?? 0]?.graphs ?? [];
  const hasOutput = graphs.some((graph) => graph.active !== false && graph.outputs.length > 0);
  const obstacle = hasOutput
    ? fault && `Fix this first: ${fault.message}`
    : "Wire a node to an output, and it can run.";
  const isModest = active && active.reduce((total, graph) => total + graph.flops, 0) < modestFlops;

  const wanted = JSON.stringify({ ...subject, ...options, device, fillAtRandom: true } satisfies RunRequest);
  const follows = live && isShown && !obstacle && !cancelled && (presses > 0 || isModest);
  if (follows && sent !== wanted) setSent(wanted);

  const { answer, asked, error, busy } = useAnswer(sent && !cancelled ? { sent, presses } : null, (question, signal) =>
    runSet(JSON.parse(question.sent) as RunRequest, signal),
  );
  useEffect(() => {
    useLastRun.setState({
      result: error ? undefined : answer,
      error,
      busy,
      outdated: !busy && asked?.sent !== wanted,
      obstacle,
      start: () => {
        setSent(wanted);
        setCancelled(false);
        setPresses((count) => count + 1);
      },
      cancel: () => setCancelled(true),
    });
  }, [answer, asked, error, busy, wanted, obstacle]);
}
