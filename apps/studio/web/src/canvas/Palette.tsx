import { useEffect, useId, useMemo, useRef, useState, type KeyboardEvent } from "react";
import { Empty } from "../controls";
import { choicesOf, type Choice } from "../design/fresh";
import { folded } from "../design/operators";
import { update, useStudio } from "../store";
import { addBox, spotOfSelection, type Spot } from "./adding";

export const dragType = "application/x-weft-choice";

/** What most networks are made of. They come first, and win ties in a search. */
const common = "Input Output Dense Conv Relu MaxPool Flatten Dropout BatchNormalization Softmax Add".split(" ");
const categoryTitles: Record<string, string> = {
  ends: "Inputs and outputs",
  layer: "Layers",
  control: "Loops and branches",
};

export function useChoices(): Choice[] {
  const catalogue = useStudio((state) => state.catalogue);
  const isBody = useStudio((state) => state.view.path.length > 0);
  return useMemo(() => choicesOf(catalogue, isBody), [catalogue, isBody]);
}

/** Lower is better, and -1 is no match. */
function rank({ name, aliases, category, help }: Choice, query: string): number {
  const [own, sought] = [folded(name), folded(query)];
  const others = aliases.map(folded);
  const text = `${name} ${category} ${help}`.toLowerCase();
  return [
    own === sought,
    others.includes(sought),
    own.startsWith(sought),
    others.some((alias) => alias.startsWith(sought)),
    [own, ...others].some((spelling) => spelling.includes(sought)),
    query
      .toLowerCase()
      .split(/\s+/)
      .every((word) => text.includes(word)),
  ].indexOf(true);
}

function search(choices: Choice[], query: string): Choice[] {
  const fame = ({ name }: Choice) => (common.includes(name) ? common.indexOf(name) : common.length);
  return choices
    .map((choice) => ({ choice, rank: rank(choice, query) }))
    .filter(({ rank }) => rank >= 0)
    .sort((one, other) => (query ? one.rank - other.rank : 0) || fame(one.choice) - fame(other.choice))
    .map(({ choice }) => choice);
}

interface RowProps {
  choice: Choice;
  id?: string;
  isActive?: boolean;
  withHelp?: boolean;
  onPick: (choice: Choice) => void;
}

function Row({ choice, id, isActive = false, withHelp, onPick }: RowProps) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isActive) element.current?.scrollIntoView({ block: "nearest" });
  }, [isActive]);
  return (
    <div
      ref={element}
      id={id}
      role="option"
      aria-label={choice.name}
      aria-selected={isActive}
      className="choice"
      data-category={choice.category}
      title={choice.help}
      draggable
      onDragStart={(event) => event.dataTransfer.setData(dragType, choice.name)}
      onClick={() => onPick(choice)}
    >
      <span className="clipped">{choice.name}</span>
      {withHelp && <span className="help clipped">{choice.help}</span>}
    </div>
  );
}

function Categories({ choices, onPick }: { choices: Choice[]; onPick: RowProps["onPick"] }) {
  const rows = (list: Choice[]) => list.map((choice) => <Row key={choice.name} choice={choice} onPick={onPick} />);
  return (
    <>
      <details open>
        <summary>Most used</summary>
        {rows(common.flatMap((name) => choices.filter((choice) => choice.name === name)))}
      </details>
      {[...new Set(choices.map(({ category }) => category))].map((category) => (
        <details key={category}>
          <summary>{categoryTitles[category] ?? category}</summary>
          {rows(choices.filter((choice) => choice.category === category))}
        </details>
      ))}
    </>
  );
}

function Search({ choices, isPopup, onPick }: { choices: Choice[]; isPopup?: boolean; onPick: RowProps["onPick"] }) {
  const id = useId();
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const found = query.trim() || isPopup ? search(choices, query.trim()) : undefined;
  const ask = (text: string) => {
    setQuery(text);
    setActive(0);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && found?.length) setActive((active + step + found.length) % found.length);
    else if (event.key === "Enter" && found?.[active]) onPick(found[active]);
    else if (event.key === "Escape") ask("");
    else return;
    event.preventDefault();
  };
  return (
    <>
      <div className="palette-search">
        <input
          role="combobox"
          aria-label="Search layers and operators"
          aria-expanded
          aria-controls={id}
          aria-activedescendant={found && `${id}-${active}`}
          placeholder="Search layers and operators"
          autoFocus={isPopup}
          spellCheck={false}
          value={query}
          onChange={(event) => ask(event.target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <div id={id} role="listbox" className="palette-list" tabIndex={-1}>
        {!found && <Categories choices={choices} onPick={onPick} />}
        {found?.map((choice, place) => (
          <Row
            key={choice.name}
            id={`${id}-${place}`}
            choice={choice}
            isActive={place === active}
            withHelp
            onPick={onPick}
          />
        ))}
        {found?.length === 0 && (
          <Empty title="Nothing matches">Try a name such as conv, or a word such as average.</Empty>
        )}
      </div>
    </>
  );
}

/** The list at the side. A click adds after the selection, and a drag adds where it ends. */
export function Palette() {
  return <Search choices={useChoices()} onPick={(choice) => addBox(choice, spotOfSelection())} />;
}

const popup = { width: 340, height: 372 };

/** The search that opens on the canvas. It offers only what can take the wire that was dropped. */
export function PalettePopup({ spot, screen }: { spot: Spot; screen: { x: number; y: number } }) {
  const choices = useChoices().filter(
    ({ takesWire, givesWire }) => (takesWire || !spot.from) && (givesWire || !spot.to),
  );
  const close = () => update({ search: undefined });
  const left = Math.min(screen.x, innerWidth - popup.width - 8);
  const top = Math.max(0, Math.min(screen.y, innerHeight - popup.height - 8));
  return (
    <div className="backdrop" onPointerDown={(event) => event.target === event.currentTarget && close()}>
      <div
        role="dialog"
        aria-label="Add a node"
        className="palette-popup"
        style={{ left, top, width: popup.width, maxHeight: popup.height }}
        onKeyDown={(event) => event.key === "Escape" && close()}
      >
        <Search
          choices={choices}
          isPopup
          onPick={(choice) => {
            close();
            addBox(choice, spot);
          }}
        />
      </div>
    </div>
  );
}
