import { useLastRun } from "../run/useRunner";
import type { Target } from "../store";
import { formatNumber, formatPercent } from "../values/format";
import { shortCount } from "./labels";

const timeText = (seconds: number) =>
  seconds < 1e-3 ? `${formatNumber(seconds * 1e6, 3)} µs` : `${formatNumber(seconds * 1e3, 3)} ms`;

/** A box's last line: what the last run measured, if it was timed and still holds, and else what checking counted. */
export function NodeCost({ target, counted }: { target: Target; counted: string }) {
  const node = useLastRun(({ result, outdated, busy }) =>
    target.kind === "node" && !outdated && !busy ? result?.profile?.[`${target.graph} ${target.name}`] : undefined,
  );
  if (!node) return counted && <div className="box-cost clipped">{counted}</div>;
  if (node.bytes === 0) return <div className="box-cost clipped">no kernel of its own</div>;
  const rate = node.flops > 0 && node.seconds > 0 && `${formatNumber(node.flops / node.seconds / 1e9, 2)} GFLOP/s`;
  const text = [timeText(node.seconds), rate, `${shortCount(node.bytes)}B`].filter(Boolean).join(", ");
  return (
    <div className="box-cost box-timed" title={`${text}: ${formatPercent(node.share, 0)} of the run`}>
      <div className="clipped">{text}</div>
      <div className="box-share" style={{ width: formatPercent(Math.min(node.share, 1)) }} />
    </div>
  );
}
