// The picture as a file of its own.

const SAVED_STYLES = {
  shape: [
    "fill",
    "fill-opacity",
    "stroke",
    "stroke-width",
    "stroke-dasharray",
    "stroke-linecap",
    "stroke-linejoin",
  ],
  text: ["fill", "font-size", "font-weight", "font-style", "text-anchor", "letter-spacing"],
};

/** The whole picture with its headline and legend. Styles become attributes, for slide programs. */
function pictureFile(scene, headline, kinds) {
  const picture = drawScene(scene, () => {});
  const entries = [
    ...KINDS.filter((kind) => scene.valued && kinds & kind.bit).map(({ name }) => [
      name,
      name,
      name === "copy" ? null : name,
    ]),
    ...marksIn(scene),
  ];
  let left = MARGIN;
  const legend = entries.map(([label, tone, mark]) => {
    const entry = svg(
      "g",
      { transform: moved(left, scene.height + 58) },
      drawSample(tone, mark),
      textLines([label], "key", 41, 13),
    );
    left += 64 + textWidth(label, FONTS.row);
    return entry;
  });
  const width = Math.ceil(
    Math.max(scene.width, left, textWidth(headline, `600 20px ${FAMILY}`) + 2 * MARGIN),
  );
  const height = scene.height + 96;
  picture.setAttribute("transform", moved(0, 48));
  const file = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FAMILY },
    svg("rect", { class: "paper", width, height }),
    textLines([headline], "heading", MARGIN, 42),
    picture,
    legend,
  );
  document.body.append(file);
  const styles = [...file.querySelectorAll("path, rect, circle, text")].map((element) => {
    const computed = getComputedStyle(element);
    const names = SAVED_STYLES[element.tagName === "text" ? "text" : "shape"];
    return [
      element,
      Object.fromEntries(names.map((name) => [name, computed.getPropertyValue(name)])),
    ];
  });
  file.remove();
  for (const [element, style] of styles) fill(element, style, []);
  for (const link of file.querySelectorAll("a"))
    link.replaceWith(svg("g", {}, [...link.childNodes]));
  // XML has no way to write these.
  const text = new XMLSerializer()
    .serializeToString(file)
    .replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
  return new Blob([text], { type: "image/svg+xml" });
}
