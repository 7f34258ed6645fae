// Draws one frame of a film: the task's picture, or else its inputs and outputs over time.

// `lastStep` is the clock's, so that two films of unequal length have one axis of time.
function drawScene(canvas, width, drawing, film, frame, lastStep) {
  if (film.picture) return drawPicture(canvas, width, film.picture, frame);
  const pen = penFor(canvas, width, SCREEN_HEIGHT);
  const room = roomFor(pen, upTo(drawing.ports).map((n) => drawing.names[n]), 0.35);
  const few = drawing.ports <= mostTraces;
  const [left, right] = [room + 8, width - (few ? 48 : 2)];
  const x = (i) => left + ((right - left) * Math.min(i * film.every, lastStep + 1)) / (lastStep + 1);
  const name = (n, y) => write(pen, drawing.names[n], room + 1, y, "right", room);
  (few ? drawTraces : drawRaster)(pen, drawing, film, frame, x, name);
  stroke(pen, [[x(frame + 0.5), 0], [x(frame + 0.5), pen.height]], INK, 1);
}

function drawPicture(canvas, width, { x, y, marks }, frame) {
  const [wide, tall] = [x[1] - x[0], y[1] - y[0]];
  const scale = Math.min(width / Math.abs(wide), Math.min(SCREEN_HEIGHT, 0.7 * width) / Math.abs(tall));
  const pen = penFor(canvas, width, Math.max(scale * Math.abs(tall), 1));
  // From the picture's centre.
  const at = (dx, dy) => [width / 2 + scale * Math.sign(wide) * dx, pen.height / 2 - scale * Math.sign(tall) * dy];
  const outline = new Path2D();
  outline.rect(width / 2 - (scale * Math.abs(wide)) / 2, 0, scale * Math.abs(wide), pen.height);
  pen.clip(outline);
  Object.assign(pen, { strokeStyle: FAINT, lineWidth: 2 }).stroke(outline);
  for (const mark of marks) {
    if (mark.kind !== "grid") drawItems(pen, mark, frame, at, scale);
    else drawGrid(pen, mark, frame, (px, py) => at(px - x[0] - wide / 2, py - y[0] - tall / 2));
  }
}

function drawGrid(pen, grid, frame, at) {
  const { levels, palette, x, y } = grid;
  const [, across, down] = levels.shape;
  const colours = new Uint32Array(palette.levels.buffer);
  const colourAt = (i, j) => colours[levels.level(frame, i * down + j)];
  if (!levels.still || !grid.sheet) grid.sheet = cells(across, down, colourAt);
  paste(pen, grid.sheet, at(x[0], y[0]), at(x[1], y[1]));
}

function drawItems(pen, { kind, points, size, shown, colours }, frame, at, scale) {
  const [, items, corners] = points.shape;
  for (let item = 0; item < items; item++) {
    const corner = (when, c) => at(...[0, 1].map((z) => points.value(when, 2 * (item * corners + c) + z)));
    const [colour, reach] = [colours[item % colours.length], scale * size.value(frame, item)];
    const passed = (when) => (shown.level(when, item) ? corner(when, 0) : null);
    if (kind === "trail") stroke(pen, upTo(frame + 1).map(passed), colour, reach);
    if (!shown.level(frame, item)) continue;
    if (kind === "line") stroke(pen, upTo(corners).map((c) => corner(frame, c)), colour, reach);
    if (kind === "disc") disc(pen, corner(frame, 0), reach, colour);
    if (kind === "square") {
      pen.fillStyle = colour;
      pen.fillRect(...corner(frame, 0).map((z) => z - reach), 2 * reach, 2 * reach);
    }
  }
}

// A strip for each input and output. `x` places a frame, and `name` labels a neuron at a height.
function drawTraces(pen, drawing, { activity, frames }, frame, x, name) {
  const strip = pen.height / drawing.ports;
  for (const n of upTo(drawing.ports)) {
    const middle = strip * (n + 0.5);
    const point = (i) => [x(i + 0.5), middle - 0.42 * strip * activity.share(i, n)];
    stroke(pen, [[x(0), middle], [x(frames), middle]], FAINT, 1);
    stroke(pen, upTo(frames).map(point), colourOf(drawing, n), 1.5);
    disc(pen, point(frame), 3, colourOf(drawing, n));
    name(n, middle);
    write(pen, activity.text(frame, n), pen.width - 1, middle, "right");
  }
}

// The same for too many strips: a row each, red where positive and blue where negative.
function drawRaster(pen, { inputs, ports, names }, film, frame, x, name) {
  const border = pen.height * clamp(inputs / ports, 0.2, 0.8);
  const shade = (i, n) => {
    const share = film.activity.share(i, n);
    const rgb = (share < 0 ? [33, 102, 172] : [178, 24, 43]).map((full) => 255 + (full - 255) * Math.abs(share));
    return rgb[0] | (rgb[1] << 8) | (rgb[2] << 16) | (255 << 24);
  };
  const blocks = [[0, inputs, 0, border - 3], [inputs, ports - inputs, border + 3, pen.height]];
  film.sheets ??= blocks.map(([first, rows]) => cells(film.frames, rows, (i, j) => shade(i, first + j)));
  blocks.forEach(([first, rows, top, bottom], block) => {
    paste(pen, film.sheets[block], [x(0), top], [x(film.frames), bottom]);
    const heightOf = (n) => clamp(top + ((bottom - top) * (n - first + 0.5)) / rows, top + 6, bottom - 6);
    for (const n of nameable(upTo(first + rows).slice(first), names, heightOf)) name(n, heightOf(n));
  });
}
