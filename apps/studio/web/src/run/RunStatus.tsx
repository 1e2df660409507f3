import { useEffect, useState } from "react";
import { Button, Notice } from "../controls";
import { formatDuration } from "../values/format";
import { useLastRun } from "./useRunner";

/** It offers to cancel only once a run has taken a while, or it would flicker under a slider. */
export function RunButton({ kind }: { kind: "primary" | "quiet" }) {
  const { busy, result, obstacle, start, cancel } = useLastRun();
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSlow(busy), busy ? 600 : 0);
    return () => clearTimeout(timer);
  }, [busy, result]);
  return busy && isSlow ? (
    <Button icon="stop" onClick={cancel}>
      Cancel
    </Button>
  ) : (
    <Button kind={kind} icon="play" disabled={obstacle !== undefined} onClick={start}>
      Run
    </Button>
  );
}

export function RunStatus() {
  const { result, error, busy, outdated, obstacle } = useLastRun();
  if (obstacle) return <Notice kind="warning">{obstacle}</Notice>;
  if (error) return <Notice kind="error">{error}</Notice>;
  if (!result) return <p className="help">{busy ? "Running…" : "Press Run to compute the values."}</p>;
  if (outdated) return <Notice kind="warning">These values are from before your last change. Press Run.</Notice>;
  return (
    <p className="help" title={result.deviceDescription}>
      {[`Ran on ${result.device} in ${formatDuration(result.seconds)}, with compiling.`, ...result.notes].join(" ")}
    </p>
  );
}
