// Draws on a canvas, in the page's own pixels, so that text has one size on any screen.

const INK = "#1c1c1c";
const FAINT = "#dddddd";
const LINE_HEIGHT = 13;
const SCREEN_HEIGHT = 290;

// Clears a canvas, gives it this size, and returns its pen. It is fine enough to be printed.
function penFor(canvas, width, height) {
  const dots = Math.max(2, devicePixelRatio);
  Object.assign(canvas, { width: Math.round(dots * width), height: Math.round(dots * height) });
  const pen = canvas.getContext("2d");
  pen.scale(dots, dots);
  const style = { font: "11px system-ui, sans-serif", textBaseline: "middle", lineCap: "round", lineJoin: "round" };
  return Object.assign(pen, style, { width, height });
}

// A point that is null lifts the pen.
function stroke(pen, points, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: Math.max(width, 0.4) });
  pen.beginPath();
  points.forEach((point, i) => point && pen[points[i - 1] ? "lineTo" : "moveTo"](...point));
  pen.stroke();
}

function disc(pen, [x, y], radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

// Text that is wider than `room` is narrowed.
function write(pen, text, x, y, textAlign, room = pen.width) {
  Object.assign(pen, { textAlign, fillStyle: INK, strokeStyle: "#ffffffcc", lineWidth: 3 });
  pen.strokeText(text, x, y, room);
  pen.fillText(text, x, y, room);
}

const widthOf = (pen, text) => pen.measureText(text).width;

// The room that these names need, up to a share of the canvas.
function roomFor(pen, names, share) {
  const widest = Math.max(...names.filter(Boolean).map((name) => widthOf(pen, name)));
  return clamp(widest, 0, share * pen.width);
}

// As many of these neurons as can be named one under another. `heightOf` gives each one's place.
function nameable(neurons, names, heightOf) {
  const kept = [];
  for (const n of neurons.filter((n) => names[n])) {
    if (!kept.length || heightOf(n) >= heightOf(kept.at(-1)) + LINE_HEIGHT) kept.push(n);
  }
  return kept;
}

// A canvas with a pixel for each cell, whose colour is four bytes read as one number.
function cells(across, down, colourAt) {
  const image = new ImageData(across, down);
  const pixels = new Uint32Array(image.data.buffer);
  for (let j = 0; j < down; j++) for (let i = 0; i < across; i++) pixels[j * across + i] = colourAt(i, j);
  const sheet = Object.assign(document.createElement("canvas"), { width: across, height: down });
  sheet.getContext("2d").putImageData(image, 0, 0);
  return sheet;
}

function paste(pen, sheet, [left, top], [right, bottom]) {
  pen.save();
  pen.imageSmoothingEnabled = sheet.width > Math.abs(right - left) || sheet.height > Math.abs(bottom - top);
  pen.transform(right - left, 0, 0, bottom - top, left, top);
  pen.drawImage(sheet, 0, 0, 1, 1);
  pen.restore();
}
