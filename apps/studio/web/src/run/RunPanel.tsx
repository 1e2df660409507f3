import { saveOutputs, type GraphInput } from "../api";
import { Button, Checkbox, Field, Section } from "../controls";
import { complain, setDevice, tell, useStudio } from "../store";
import { NumberInput, wholeFrom } from "../values/NumberInput";
import { TensorView } from "../values/TensorView";
import { useKept } from "../values/useKept";
import { DevicePicker } from "./DevicePicker";
import { defaultFeed, InputChoice, requestOf, type Feed } from "./InputChoice";
import { RunButton, RunStatus } from "./RunStatus";
import { useLastRun, useRunner } from "./useRunner";

function Outputs() {
  const result = useLastRun((run) => run.result);
  const namesFiles = useStudio(({ design, view }) =>
    design.sets[view.set]?.graphs.some(({ outputs }) => outputs.some(({ file }) => file)),
  );
  if (!result) return null;
  // Earlier graphs mostly feed later ones, so the last graph's results come first.
  const outputs = result.outputs.toSorted((a, b) => b.graph - a.graph);
  const save = () => saveOutputs(result.id).then(({ paths }) => tell(`Saved ${paths.join(", ")}.`), complain);
  const action = namesFiles && (
    <Button kind="quiet" title="Write the files that the design's outputs name" onClick={() => void save()}>
      Write their files
    </Button>
  );
  return (
    <Section title="Outputs" action={action}>
      {outputs.map((output) => (
        <TensorView
          key={`${output.graph} ${output.name}`}
          name={output.name}
          address={{ result: result.id, graph: output.graph, wire: output.from }}
          summary={output}
        />
      ))}
    </Section>
  );
}

function SetRunner({ place }: { place: number }) {
  const set = useStudio(({ design }) => design.sets[place]);
  const device = useStudio((state) => state.device);
  const used = useLastRun((run) => run.result?.device);
  const [live, setLive] = useKept("live", true);
  const [profile, setProfile] = useKept("profile", false);
  const [feeds, setFeeds] = useKept<Record<string, Feed>>(`feeds ${place}`, {});
  const [sizes, setSizes] = useKept<Record<string, number | undefined>>(`sizes ${place}`, {});
  const [counts, setCounts] = useKept<{ seed?: number; runs?: number }>(`counts ${place}`, {});

  const graphs = set?.graphs.filter((graph) => graph.active !== false) ?? [];
  const named = new Map<string, GraphInput>(
    graphs.flatMap(({ name, inputs }) =>
      inputs.map((input) => [graphs.length > 1 && name ? `${name}/${input.name}` : input.name, input] as const),
    ),
  );
  const inputs = [...named].map(([name, input]) => {
    const kept = Object.hasOwn(feeds, name) ? feeds[name] : undefined;
    return { name, input, feed: kept && kept.kind !== "design" ? kept : { ...kept, ...defaultFeed(input) } };
  });
  // A file or typed values settle their own sizes.
  const random = inputs.filter(({ feed }) => feed.kind === "normal" || feed.kind === "uniform");
  const isFree = (size: number | string): size is string =>
    typeof size === "string" && /^[A-Za-z_]\w*$/.test(size) && !set?.variables.some(({ name }) => name === size);
  const free = [...new Set(random.flatMap(({ input }) => input.shape?.filter(isFree) ?? []))];
  const defined = <Value,>(entries: [string, Value | undefined][]) =>
    Object.fromEntries(entries.filter((entry): entry is [string, Value] => entry[1] !== undefined));
  useRunner(
    {
      ...counts,
      profile,
      inputs: defined(inputs.map(({ name, feed }) => [name, requestOf(feed)])),
      variables: defined(free.map((name) => [name, sizes[name]])),
    },
    live,
  );

  return (
    <>
      <section className="section run-bar" aria-label="Run">
        <div className="row">
          <RunButton kind="primary" />
          <span className="grow" />
          <Checkbox label="Rerun on every change" checked={live} onChange={setLive} />
        </div>
        <Checkbox label="Time each node on the CPU" checked={profile} onChange={setProfile} />
        <RunStatus />
      </section>
      <Outputs />
      {inputs.length > 0 && (
        <Section title="Inputs">
          {inputs.map((entry) => (
            <InputChoice key={entry.name} {...entry} onChange={(feed) => setFeeds({ ...feeds, [entry.name]: feed })} />
          ))}
          <div className="pairs">
            {free.map((name) => (
              <Field key={name} label={`Size of ${name}`}>
                <NumberInput
                  {...wholeFrom(1)}
                  placeholder="Automatic"
                  value={sizes[name]}
                  onChange={(size) => setSizes({ ...sizes, [name]: size })}
                />
              </Field>
            ))}
            {random.length > 0 && (
              <Field label="Seed">
                <NumberInput
                  {...wholeFrom(0)}
                  placeholder="0"
                  value={counts.seed}
                  onChange={(seed) => setCounts({ ...counts, seed })}
                />
              </Field>
            )}
            {inputs.some(({ input }) => input.buffer) && (
              <Field label="Runs in a row">
                <NumberInput
                  {...wholeFrom(1)}
                  placeholder="1"
                  value={counts.runs}
                  onChange={(runs) => setCounts({ ...counts, runs })}
                />
              </Field>
            )}
          </div>
        </Section>
      )}
      <div className="section">
        <DevicePicker value={device} onChange={setDevice} used={used} />
      </div>
    </>
  );
}

/** The Run tab of the design screen's right side. It stays mounted while another tab shows. */
export function RunPanel() {
  const document = useStudio((state) => state.document?.id);
  const place = useStudio((state) => state.view.set);
  return <SetRunner key={`${document} ${place}`} place={place} />;
}
