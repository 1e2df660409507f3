import { Background, MiniMap, Panel, ReactFlow, SelectionMode, useReactFlow } from "@xyflow/react";
import type { FinalConnectionState, NodeChange, Viewport, XYPosition } from "@xyflow/react";
import { useEffect, useMemo, useState, type DragEvent, type MouseEvent } from "react";
import { useShallow } from "zustand/react/shallow";
import type { Position } from "../api";
import { Empty, IconButton } from "../controls";
import { studio, update, useStudio } from "../store";
import { blockOf, tryEdit } from "../store/history";
import { addBox, insertionEdits, spotAt } from "./adding";
import { arrange, moveEdits } from "./commands";
import { edgeTypes, nodeTypes } from "./drawing";
import { shownGraphs } from "./geometry";
import { lacksPositions } from "./layout";
import { fitView, fittingViewport, leastZoom, openBody, pointOnCanvas, reveal, select, stage } from "./navigation";
import { dragType, PalettePopup, useChoices } from "./Palette";
import { boxId, sceneOf, wireId, type Box, type Frame, type Link } from "./scene";
import { useHandler, useStable } from "./stable";
import { dropWire } from "./wiring";
import "@xyflow/react/dist/base.css";
import "./canvas.css";

/** Where each part of each document was left. */
const viewports = new Map<string, Viewport>();
/** From this many boxes, only those in view are drawn. */
const manyBoxes = 80;
/** Below this zoom, text is too small to read and is not drawn. */
const textZoom = 0.25;
const addingKeys = ["Shift", "Control", "Meta"];

function screenPoint(event: { clientX: number; clientY: number } | TouchEvent): XYPosition {
  const { clientX = 0, clientY = 0 } = ("changedTouches" in event ? event.changedTouches[0] : event) ?? {};
  return { x: clientX, y: clientY };
}

function idAt({ x, y }: XYPosition, selector: string, attribute: string) {
  const found = document.elementsFromPoint(x, y).find((element) => element.closest(selector));
  return found?.closest(selector)?.getAttribute(attribute);
}

const onNodeClick = () => update({ panel: "properties" });
const onPaneClick = () => select([]);

function onNodeDoubleClick(_event: unknown, node: Box | Frame) {
  if (node.type === "box" && node.data.bodies.length > 0) openBody(node.data.target, 0);
}

function Tools() {
  const { zoomIn, zoomOut } = useReactFlow();
  return (
    <Panel position="bottom-left" className="canvas-tools">
      <IconButton icon="add" label="Zoom in" onClick={() => zoomIn()} />
      <IconButton icon="remove" label="Zoom out" onClick={() => zoomOut()} />
      <IconButton icon="fit" label="Show everything" onClick={() => fitView()} />
      <IconButton icon="arrange" label="Arrange" onClick={() => arrange()} />
    </Panel>
  );
}

function Flow({ place }: { place: string }) {
  const state = useStudio(useShallow(({ draft, view, checked, catalogue }) => ({ draft, view, checked, catalogue })));
  const selection = useStudio(({ selection }) => selection);
  const chosen = useStudio(({ wire }) => wire && wireId(wire));
  const choices = useChoices();
  const [firstViewport] = useState(() => viewports.get(place) ?? fittingViewport(true));
  // A drag becomes an edit when it ends.
  const [dragged, setDragged] = useState(new Map<string, XYPosition>());
  const [hovered, setHovered] = useState<string>();
  const [isWiring, setWiring] = useState(false);
  const [isFar, setFar] = useState(firstViewport.zoom < textZoom);

  const scene = useMemo(() => sceneOf(state), [state]);
  const [boxes, frames, links] = [useStable(scene.boxes), useStable(scene.frames), useStable(scene.links)];
  const byId = useMemo(() => new Map(boxes.map((box) => [box.id, box])), [boxes]);
  const nodes = useMemo(() => {
    const selected = new Set(selection.map(boxId));
    const live = (box: Box) => ({
      ...box,
      selected: selected.has(box.id),
      position: dragged.get(box.id) ?? box.position,
    });
    return [...frames, ...boxes.map((box) => (selected.has(box.id) || dragged.has(box.id) ? live(box) : box))];
  }, [boxes, frames, selection, dragged]);
  const edges = useMemo(
    () => links.map((link) => (link.id === chosen || link.id === hovered ? { ...link, selected: true } : link)),
    [links, chosen, hovered],
  );

  const wireAt = (screen: XYPosition) => {
    const id = idAt(screen, "[data-wire]", "data-wire");
    return links.find((link) => link.id === id)?.data?.wire;
  };

  const onNodesChange = useHandler((changes: NodeChange<Box | Frame>[]) => {
    const selected = new Set(studio().selection.map(boxId));
    const moved = new Map<string, XYPosition>();
    for (const change of changes) {
      if (change.type === "select") selected[change.selected ? "add" : "delete"](change.id);
      if (change.type === "position" && change.position) moved.set(change.id, change.position);
    }
    if (changes.some(({ type }) => type === "select")) {
      select([...selected].flatMap((id) => byId.get(id)?.data.target ?? []));
    }
    if (moved.size === 0) return;
    if (changes.some((change) => change.type === "position" && change.dragging)) return setDragged(moved);
    const places = [...moved].flatMap(([id, { x, y }]) => {
      const target = byId.get(id)?.data.target;
      return target ? { ...target, position: [x, y] as Position } : [];
    });
    const wire = links.find(({ id }) => id === hovered)?.data?.wire;
    const [only] = places;
    tryEdit(wire && only ? insertionEdits(blockOf(only), only.name, wire, only.position) : moveEdits(places));
    setDragged(new Map());
    setHovered(undefined);
  });

  /** A node with no wires, dragged by itself, goes into the wire that it is dropped on. */
  const onNodeDrag = useHandler((event: globalThis.MouseEvent | TouchEvent, node: Box | Frame, all: unknown[]) => {
    const data = byId.get(node.id)?.data;
    const isLoose = all.length === 1 && !links.some(({ source, target }) => source === node.id || target === node.id);
    const fits = isLoose && data?.target.kind === "node" && data.inputs.length > 0 && !data.outer;
    const wire = fits ? wireAt(screenPoint(event)) : undefined;
    setHovered(wire && wire.graph === data?.target.graph ? wireId(wire) : undefined);
  });

  const onDragOver = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes(dragType)) return;
    event.preventDefault();
    const wire = wireAt(screenPoint(event));
    setHovered(wire && wireId(wire));
  };

  const onDrop = (event: DragEvent) => {
    const choice = choices.find(({ name }) => name === event.dataTransfer.getData(dragType));
    setHovered(undefined);
    if (choice) addBox(choice, { ...spotAt(pointOnCanvas(screenPoint(event))), ...wireAt(screenPoint(event)) });
  };

  const onDoubleClick = (event: MouseEvent) => {
    const screen = screenPoint(event);
    if (!(event.target as Element).matches(".react-flow__pane, [data-wire] *")) return;
    update({ search: { screen, spot: { ...spotAt(pointOnCanvas(screen)), ...wireAt(screen) } } });
  };

  const onEdgeClick = useHandler((_event: MouseEvent, { data, target }: Link) => {
    const reader = byId.get(target)?.data.target;
    // What a shared buffer carries is its reader's value.
    const wire = data?.wire ?? (reader && { graph: reader.graph, from: reader.name, to: { ...reader, port: 0 } });
    select([], { wire, panel: "properties" });
  });

  const onMove = useHandler((_event: unknown, viewport: Viewport) => {
    viewports.set(place, viewport);
    setFar(viewport.zoom < textZoom);
  });

  const onConnectStart = useHandler(() => setWiring(true));
  const onConnectEnd = useHandler((event: globalThis.MouseEvent | TouchEvent, connection: FinalConnectionState) => {
    const screen = screenPoint(event);
    const spot = dropWire(connection, byId.get(idAt(screen, ".react-flow__node", "data-id") ?? ""), screen);
    setWiring(false);
    if (spot) update({ search: { screen, spot } });
  });

  return (
    <ReactFlow
      className={`${isWiring ? "wiring" : ""} ${isFar ? "far" : ""}`}
      {...{ nodes, edges, nodeTypes, edgeTypes }}
      {...{ onNodesChange, onNodeDrag, onEdgeClick, onDragOver, onDrop, onDoubleClick }}
      onInit={(flow) => {
        stage.flow = flow;
        const [selected] = studio().selection;
        if (selected) reveal(selected);
      }}
      defaultViewport={firstViewport}
      onPaneClick={onPaneClick}
      {...{ onNodeClick, onNodeDoubleClick, onMove, onConnectStart, onConnectEnd }}
      connectOnClick={false}
      minZoom={leastZoom}
      maxZoom={2}
      snapToGrid
      snapGrid={snapGrid}
      panOnScroll
      zoomOnDoubleClick={false}
      selectionMode={SelectionMode.Partial}
      multiSelectionKeyCode={addingKeys}
      deleteKeyCode={null}
      edgesFocusable={false}
      onlyRenderVisibleElements={boxes.length >= manyBoxes}
      attributionPosition="bottom-right"
    >
      <Background gap={22} size={1.5} />
      <Tools />
      {boxes.length > 0 && (
        <MiniMap pannable zoomable ariaLabel="Minimap" style={minimapSize} nodeClassName={minimapClass} />
      )}
      {boxes.length === 0 && (
        <Empty title="Nothing is on this canvas">
          Double-click anywhere to add an Input. Then drag from its dot to empty space to add what comes next.
        </Empty>
      )}
    </ReactFlow>
  );
}

const snapGrid: [number, number] = [4, 4];
const minimapSize = { width: 132, height: 100 };
const minimapClass = ({ type }: { type?: string }) => `of-${type}`;

export function Canvas() {
  const draft = useStudio((state) => state.draft);
  const view = useStudio((state) => state.view);
  const search = useStudio((state) => state.search);
  const id = useStudio((state) => state.document?.id);
  const place = JSON.stringify([id, view.set, view.path.length > 0 && [view.graph, view.path]]);
  const isUnplaced = shownGraphs(draft, view).some(({ graph }) => lacksPositions(graph));
  // The first view is fitted to the boxes, so it waits for their positions and for the canvas's own size.
  const [ready, setReady] = useState<string>();
  useEffect(() => {
    if (isUnplaced) void arrange(false);
    else setReady(place);
  }, [isUnplaced, draft, place]);

  return (
    <div
      className="canvas"
      ref={(element) => void (stage.element = element)}
      aria-busy={ready !== place}
      onPointerMove={(event) => (stage.pointer = screenPoint(event))}
      onPointerLeave={() => (stage.pointer = undefined)}
    >
      {ready === place ? <Flow key={place} place={place} /> : isUnplaced && <Empty title="Laying out…" />}
      {search && <PalettePopup {...search} />}
    </div>
  );
}
