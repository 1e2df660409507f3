import { formatPercent } from "../values/format";
import "./charts.css";

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
const share = (part = 0, whole: number) => (whole ? formatPercent(part / whole, 1) : "–");

/** `counts` is [true class][predicted class]. */
export function ConfusionMatrix({ classes, counts }: { classes: string[]; counts: number[][] }) {
  // Mistakes have a scale of their own, or a good model's would all look blank.
  const worst = Math.max(1, ...counts.map((row, actual) => Math.max(...row.with(actual, 0))));
  const tint = (count: number, actual: number, predicted: number) => {
    const right = actual === predicted;
    const strength = right ? (45 * count) / (sum(counts[actual] ?? []) || 1) : 45 * Math.sqrt(count / worst);
    return `color-mix(in srgb, var(${right ? "--accent" : "--danger"}) ${strength}%, transparent)`;
  };
  return (
    <table
      className={`confusion ${classes.some((name) => name.length > 4) ? "long-names" : ""}`}
      aria-label="Confusion matrix"
    >
      <thead>
        <tr>
          <td />
          {classes.map((name, predicted) => (
            <th key={predicted} scope="col" title={name}>
              <span className="clipped">{name}</span>
            </th>
          ))}
          <td className="rate">Recall</td>
        </tr>
      </thead>
      <tbody>
        {counts.map((row, actual) => (
          <tr key={actual}>
            <th scope="row" className="clipped" title={classes[actual]}>
              {classes[actual]}
            </th>
            {row.map((count, predicted) => (
              <td
                key={predicted}
                className={count ? "count" : "count none"}
                style={{ background: tint(count, actual, predicted) }}
                title={`${count} of “${classes[actual]}” taken for “${classes[predicted]}”`}
              >
                {count}
              </td>
            ))}
            <td className="rate">{share(row[actual], sum(row))}</td>
          </tr>
        ))}
      </tbody>
      <tfoot>
        <tr>
          <td className="rate">Precision</td>
          {counts.map((row, predicted) => (
            <td key={predicted} className="rate">
              {share(row[predicted], sum(counts.map((other) => other[predicted] ?? 0)))}
            </td>
          ))}
        </tr>
      </tfoot>
    </table>
  );
}
