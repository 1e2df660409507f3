import { useMemo } from "react";
import type { CheckedGraph } from "../api";
import { plural, sizesText, typeText } from "../canvas/labels";
import { openBody } from "../canvas/navigation";
import { Button, Checkbox, Field, Section, Select } from "../controls";
import { blocksOf, findBlock, isFrozen, type Block, type Node } from "../design/draft";
import type { Edit } from "../design/edits";
import { readableNames } from "../design/fragments";
import { findOperator, inputPorts, resultPorts, sourceText } from "../design/operators";
import type { Socket } from "../design/wires";
import { useStudio } from "../store";
import { tryEdit } from "../store/history";
import { SettingFields } from "./SettingFields";

export function freezeEdit(block: Block, node: Node, isOn: boolean): Edit {
  const { frozen, ...others } = node.notes ?? {};
  const notes = isOn ? { ...others, frozen: "true" } : Object.keys(others).length > 0 ? others : undefined;
  return { kind: "change", block, item: { kind: "node", name: node.id }, change: { notes } };
}

/** Every result that an item may read: wiring without the mouse, and the way to read from outside a body. */
export function useSources(block: Block, reader?: string): string[] {
  const design = useStudio((state) => state.design);
  const catalogue = useStudio((state) => state.catalogue);
  return useMemo(() => {
    const root = findBlock(design, { ...block, path: [] });
    const nodes = new Map((root ? blocksOf(root) : []).flatMap(({ nodes }) => nodes.map((node) => [node.id, node])));
    return readableNames(design, block, reader).flatMap((name) => {
      const node = nodes.get(name);
      const ports = node ? resultPorts(node, findOperator(catalogue, node.operator), new Set()) : [{ port: 0 }];
      return ports.map(({ port }) => sourceText(name, Number(port)));
    });
  }, [design, catalogue, block, reader]);
}

export function SourceField(props: { label: string; from?: string; sources: string[]; block: Block; to: Socket }) {
  const { label, from = "", sources, block, to } = props;
  const options = [{ value: "", label: "No wire" }, ...(from && !sources.includes(from) ? [from] : []), ...sources];
  return (
    <Field label={label}>
      <Select value={from} options={options} onChange={(from) => tryEdit({ kind: "connect", block, from, to })} />
    </Field>
  );
}

function Facts({ facts }: { facts: [name: string, value: string][] }) {
  return (
    <dl className="facts">
      {facts.map(([name, value], place) => (
        <div key={place} className="row">
          <dt className="grow clipped muted">{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function NodeForm({ node, block, checked }: { node: Node; block: Block; checked?: CheckedGraph }) {
  const operator = useStudio(({ catalogue }) => findOperator(catalogue, node.operator));
  const sources = useSources(block, node.id);
  const item = { kind: "node", name: node.id } as const;
  const { results = [], weights = [], parameters = 0, flops = 0, stored } = checked?.nodes[node.id] ?? {};
  const resultName = (port: number) => (results.length > 1 ? `Result ${port}` : "Result");
  return (
    <>
      {operator && operator.attributes.length + Object.keys(node.attributes).length > 0 && (
        <Section title="Settings">
          <SettingFields
            attributes={operator.attributes}
            settings={node.attributes}
            onChange={(attributes) => tryEdit({ kind: "change", block, item, change: { attributes } })}
          />
        </Section>
      )}
      {node.bodies && (
        <Section title="Bodies">
          <div className="row">
            {node.bodies.map((_, body) => (
              <Button key={body} onClick={() => openBody({ ...item, graph: block.graph }, body)}>
                Open {operator?.bodies[body] ?? "body"}
              </Button>
            ))}
          </div>
        </Section>
      )}
      {(results.some(Boolean) || weights.length > 0) && (
        <Section title="Size">
          <Facts
            facts={[
              ...results.map((type, port): [string, string] => [
                resultName(port),
                typeText(type) || "known when it runs",
              ]),
              ...weights.map(({ name, shape }): [string, string] => [name, sizesText(shape)]),
              ["Holds", plural(parameters, "parameter")],
              ["Takes", plural(flops, "FLOP")],
            ]}
          />
          {stored && (
            <p className="help">Its weights {stored === "kept" ? "come from the file" : "start at random"}.</p>
          )}
          {(weights.length > 0 || isFrozen(node)) && (
            <Checkbox
              label="Frozen"
              checked={isFrozen(node)}
              onChange={(isOn) => tryEdit(freezeEdit(block, node, isOn))}
            />
          )}
        </Section>
      )}
      {operator?.inputs.length !== 0 && (
        <Section title="Wires">
          {inputPorts(node, operator).map(
            ({ port, label }) =>
              typeof port === "number" && (
                <SourceField
                  key={port}
                  label={`Port ${label}`}
                  from={node.inputs[port]}
                  to={{ ...item, port }}
                  {...{ sources, block }}
                />
              ),
          )}
        </Section>
      )}
    </>
  );
}
