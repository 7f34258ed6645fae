// Draws a controller's neurons and links, with their activity in one frame.

const MOST_NUMBERED = 10; // neurons in a column
const MOST_ARROWS = 150;

const roleOf = ({ inputs, ports }, n) => (n < inputs ? "input" : n < ports ? "output" : "hidden");
const colourOf = (drawing, n) => roleColours[roleOf(drawing, n)];

function drawNeurons(canvas, width, drawing, { activity }, frame) {
  const pen = penFor(canvas, width, SCREEN_HEIGHT + (drawing.note ? LINE_HEIGHT : 0));
  const neurons = upTo(drawing.circles.length);
  const having = (role) => neurons.filter((n) => roleOf(drawing, n) === role);
  const [inputs, outputs] = [having("input"), having("output")];
  const room = (column, share) => roomFor(pen, ["-0.000", ...column.map((n) => drawing.names[n])], share);
  const [left, right] = [room(inputs, 0.33), room(outputs, 0.24)];
  const [across, down] = [width - left - right - 28, SCREEN_HEIGHT - 24];
  const placed = ([x, y, radius]) => [left + 14 + across * x, 12 + down * (1 - y), 1.15 * down * radius];
  const circles = drawing.circles.map(placed);

  for (const link of drawing.links) drawLink(pen, drawing, circles, link);
  circles.forEach(([x, y, radius], n) => {
    const [colour, value] = [colourOf(drawing, n), activity.value(frame, n)];
    const full = Math.abs(value) / Math.max(1, activity.largest[n]);
    disc(pen, [x, y], radius, colour);
    disc(pen, [x, y], 0.8 * radius, "#fff");
    disc(pen, [x, y], 0.82 * radius * Math.sqrt(full), value < 0 ? "#555" : colour);
  });
  const nameColumn = (column, x, side, space) => {
    const numbered = column.length <= MOST_NUMBERED;
    for (const n of nameable(column, drawing.names, (n) => circles[n][1])) {
      write(pen, drawing.names[n], x, circles[n][1] - (numbered ? 6 : 0), side, space);
      if (numbered) write(pen, activity.text(frame, n), x, circles[n][1] + 6, side, space);
    }
  };
  nameColumn(inputs, left + 1, "right", left);
  nameColumn(outputs, width - right - 1, "left", right);
  nameUnits(pen, drawing.names, circles, having("hidden"));
  write(pen, drawing.note, width / 2, SCREEN_HEIGHT + LINE_HEIGHT / 2, "center");
}

// An arc, so that two directions do not overlap, or a loop above a neuron that is its own source.
function drawLink(pen, { inputs, links }, circles, [source, target, strength, delayed]) {
  const [[x, y, radius], [toX, toY, toRadius]] = [circles[source], circles[target]];
  const [dx, dy, bend] = [toX - x, toY - y, source < inputs ? 0.1 : 0.4];
  const arc = (t) => [x + t * (dx + bend * (1 - t) * dy), y + t * (dy - bend * (1 - t) * dx)];
  const around = (angle) => [x + 0.8 * radius * Math.sin(angle), y + radius * (0.8 * Math.cos(angle) - 1.5)];
  const path = source === target ? (t) => around(2 * Math.PI * t) : arc;
  const crowded = links.length > MOST_ARROWS;
  const colour = (strength < 0 ? "#0072B2" : "#333333") + (crowded ? "30" : "99");
  stroke(pen, upTo(13).map((i) => path(i / 12)), colour, 0.4 + 1.5 * Math.abs(strength));
  if (crowded) return;

  // Draws points that are given as distances along and across the path, from one place on it.
  const mark = (t, points) => {
    const [[atX, atY], [nextX, nextY]] = [path(t), path(t + 0.01)];
    const heading = Math.atan2(nextY - atY, nextX - atX);
    const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
    stroke(pen, points.map((p) => p && [atX + p[0] * cos - p[1] * sin, atY + p[0] * sin + p[1] * cos]), colour, 1);
  };
  if (delayed) mark(0.5, [[-1.5, -4], [-1.5, 4], null, [1.5, -4], [1.5, 4]]);
  if (source !== target) mark(1 - (toRadius + 1) / Math.hypot(dx, dy), [[-5, -2.5], [0, 0], [-5, 2.5]]);
}

// Each name goes under its neuron, unless it would cover another name or neuron.
function nameUnits(pen, names, circles, units) {
  const taken = circles.map(([x, y, radius]) => [x, y, radius, radius]);
  for (const n of units.filter((n) => names[n])) {
    const [x, y, half] = [circles[n][0], circles[n][1] + circles[n][2] + 7, widthOf(pen, names[n]) / 2];
    const covers = ([atX, atY, wide, tall]) => Math.abs(atX - x) < wide + half && Math.abs(atY - y) < tall + 6;
    if (taken.some(covers)) continue;
    taken.push([x, y, half + 2, 6]);
    write(pen, names[n], x, y, "center");
  }
}
