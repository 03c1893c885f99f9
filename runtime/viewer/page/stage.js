// The picture on the screen: pan, zoom, fit, and the path under the pointer.

const [LEAST_ZOOM, READABLE_ZOOM, FITTING_ZOOM, MOST_ZOOM] = [0.03, 0.5, 1.25, 3];

class Stage {
  view = { x: 0, y: 0, zoom: 1 };
  pointers = new Map();

  constructor(element) {
    this.element = element;
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.onPress(event));
    element.addEventListener("dragstart", (event) => event.preventDefault());
    element.addEventListener("click", (event) => this.onClick(event), true);
    element.addEventListener("keydown", (event) => this.onKey(event));
    element.addEventListener("focusin", (event) => this.reveal(event.target));
    addEventListener("pointermove", (event) => this.onMove(event));
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, (event) => this.pointers.delete(event.pointerId));
    }
    new ResizeObserver(() => this.scene && !this.isMoved && this.start()).observe(element);
  }

  /** `kept` is a box of the last scene, whose place on the screen is to stay. */
  show(scene, open, kept) {
    this.scene = scene;
    this.picture = drawScene(scene, open);
    replace(
      this.element,
      svg("svg", { width: "100%", height: "100%" }, this.picture),
      this.drawMinimap(),
    );
    watchPaths(scene, this.picture);
    const same = kept && (scene.boxes.get(kept.node) ?? scene.anchor);
    if (!same) return kept ? this.move(this.view) : this.start();
    const before = same.node === kept.node ? kept : this.anchor;
    const { x, y, zoom } = this.view;
    this.move({
      x: x + (before.left - same.left) * zoom,
      y: y + (before.top - same.top) * zoom,
      zoom,
    });
  }

  move(view, isMoved = true) {
    Object.assign(this, { view, isMoved, anchor: this.scene.anchor });
    this.picture.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.zoom})`);
    const [x, y] = [-view.x / view.zoom, -view.y / view.zoom];
    const [width, height] = [
      this.element.clientWidth / view.zoom,
      this.element.clientHeight / view.zoom,
    ];
    // The lanes' titles stay in sight.
    this.picture.lastChild.setAttribute(
      "transform",
      moved(0, Math.min(Math.max(0, y - MARGIN + 8), this.scene.height - 60)),
    );
    fill(this.window, { x, y, width, height }, []);
    const hidden = Math.max(x, y, this.scene.width - x - width, this.scene.height - y - height);
    this.element.classList.toggle("cropped", hidden > MARGIN);
  }

  /** Shown while part of the picture is out of sight. A click goes there. */
  drawMinimap() {
    const { width, height, boxes, anchor } = this.scene;
    const scale = Math.min(220 / width, 130 / height);
    const click = ({ offsetX, offsetY }) => {
      const { zoom } = this.view;
      const [x, y] = [
        this.element.clientWidth / 2 - (offsetX / scale) * zoom,
        this.element.clientHeight / 2 - (offsetY / scale) * zoom,
      ];
      this.move({ x, y, zoom });
    };
    const blocks = [...boxes.values()].map((box) =>
      svg("rect", {
        class: `block ${box === anchor ? "anchor" : box.node.role}`,
        x: box.left,
        y: box.top,
        width: box.width,
        height: box.height,
        rx: 16,
      }),
    );
    this.window = svg("rect", { class: "window" });
    const size = {
      width: width * scale,
      height: height * scale,
      viewBox: `0 0 ${width} ${height}`,
    };
    return svg(
      "svg",
      { class: "minimap", "aria-hidden": true, ...size, click },
      blocks,
      this.window,
    );
  }

  fitting() {
    const { clientWidth, clientHeight } = this.element;
    return Math.min(FITTING_ZOOM, clientWidth / this.scene.width, clientHeight / this.scene.height);
  }

  /** All of the picture if it can then be read, and else the part around the selection. */
  start() {
    const zoom = this.fitting();
    this.frame(zoom >= READABLE_ZOOM || !this.scene.anchor ? zoom : 0.66, false);
  }

  fit() {
    this.frame(this.fitting(), true);
  }

  frame(zoom, isMoved) {
    const { anchor, width, height } = this.scene;
    const offset = (room, size, middle) =>
      size * zoom <= room + 1
        ? (room - size * zoom) / 2
        : Math.max(room - size * zoom, Math.min(0, room / 2 - middle * zoom));
    const x = offset(this.element.clientWidth, width, anchor && anchor.left + anchor.width / 2);
    const y = offset(this.element.clientHeight, height, anchor && anchor.top + anchor.height / 2);
    this.move({ x, y, zoom }, isMoved);
  }

  pan(right, down) {
    this.move({ ...this.view, x: this.view.x + right, y: this.view.y + down });
  }

  /** Zoom about a point of the window, or else about the middle. */
  zoomBy(factor, point) {
    const bounds = this.element.getBoundingClientRect();
    const [left, top] = point
      ? [point.x - bounds.left, point.y - bounds.top]
      : [bounds.width / 2, bounds.height / 2];
    const { x, y, zoom } = this.view;
    const next = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, zoom * factor));
    this.move({
      x: left - ((left - x) * next) / zoom,
      y: top - ((top - y) * next) / zoom,
      zoom: next,
    });
  }

  onWheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? 30 : 1;
    // A pinch on a touchpad arrives as a wheel with Ctrl, in small steps.
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(-event.deltaX * unit, 0);
    else
      this.zoomBy(
        Math.exp(
          -Math.max(-100, Math.min(100, event.deltaY * unit * (event.ctrlKey ? 5 : 1))) / 500,
        ),
        event,
      );
  }

  onPress(event) {
    if (event.button) return;
    this.pointers.set(event.pointerId, event);
    this.dragged = 0;
  }

  onMove(event) {
    const last = this.pointers.get(event.pointerId);
    if (!last) return;
    const other = [...this.pointers.values()].find((each) => each !== last);
    const distance = (one, another) => Math.hypot(one.x - another.x, one.y - another.y);
    this.pointers.set(event.pointerId, event);
    this.dragged += distance(event, last);
    if (other) this.zoomBy(distance(event, other) / (distance(last, other) || 1), other);
    else this.pan(event.x - last.x, event.y - last.y);
  }

  /** The end of a drag is no click. One from the keyboard has no `detail`. */
  onClick(event) {
    if (this.dragged < 5 || !event.detail) return;
    event.preventDefault();
    event.stopPropagation();
  }

  onKey(event) {
    const step = {
      ArrowLeft: [80, 0],
      ArrowRight: [-80, 0],
      ArrowUp: [0, 80],
      ArrowDown: [0, -80],
    }[event.key];
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) this.pan(...step);
    else if (factor) this.zoomBy(factor);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  reveal(element) {
    if (element === this.element || this.pointers.size) return;
    const [inner, outer] = [element.getBoundingClientRect(), this.element.getBoundingClientRect()];
    const shift = (low, high) =>
      Math.max(0, outer[low] + 20 - inner[low]) + Math.min(0, outer[high] - 20 - inner[high]);
    this.pan(shift("left", "right"), shift("top", "bottom"));
  }
}

/** Pointing at a row or a title dims all but the wires that lead to it and from it. */
function watchPaths(scene, picture) {
  const ports = [...scene.boxes.values()].flatMap((box) => [box.head, ...box.rows]);
  const byEnd = {
    source: grouped(scene.wires, (wire) => wire.source),
    target: grouped(scene.wires, (wire) => wire.target),
  };
  const light = (port) => {
    const lit = new Set();
    for (const [near, far] of port
      ? [
          ["source", "target"],
          ["target", "source"],
        ]
      : []) {
      const reached = new Set([port]);
      for (const each of reached)
        for (const wire of byEnd[near].get(each) ?? []) lit.add(wire) && reached.add(wire[far]);
    }
    picture.classList.toggle("dimmed", lit.size > 0);
    for (const wire of scene.wires) {
      for (const element of [wire.element, wire.badges])
        element?.classList.toggle("lit", lit.has(wire));
    }
  };
  for (const port of ports) {
    fill(port.element, { pointerenter: () => light(port), pointerleave: () => light(null) }, []);
  }
}
