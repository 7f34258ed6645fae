// Plays recorded frames. It simulates nothing.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  const reels = JSON.parse(byId("reels").textContent);
  const [scene, brain] = ["scene", "brain"].map((id) => byId(id).getContext("2d"));
  const slider = byId("frame");
  const FONT = "22px system-ui, sans-serif";
  let reel, film, timer;

  function level(series, frame) {
    series.raw ??= atob(series.levels);
    const byte = (i) => series.raw.charCodeAt(frame * series.bytes + i) || 0;
    return byte(0) + (series.bytes === 2 ? 256 * byte(1) : 0);
  }
  const value = (series, frame) => series.low + series.step * level(series, frame);
  const upTo = (count) => Array.from({ length: count }, (_, i) => i);

  function stroke(pen, points, colour, width) {
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.stroke();
  }

  function disc(pen, [x, y], radius, colour) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  }

  function write(pen, text, x, y, textAlign = "left") {
    Object.assign(pen, { fillStyle: "#1c1c1c", font: FONT, textAlign, textBaseline: "middle" });
    pen.fillText(text, x, y);
  }

  function drawPicture({ x, y, marks }, frame) {
    const size = scene.canvas.width;
    const scale = size / Math.max(x[1] - x[0], y[1] - y[0]);
    const at = ([px, py], when) => [
      size / 2 + scale * (value(px, when) - (x[0] + x[1]) / 2),
      size / 2 - scale * (value(py, when) - (y[0] + y[1]) / 2),
    ];
    for (const { kind, points, size: extent, colour } of marks) {
      const [first, reach] = [at(points[0], frame), extent * scale];
      if (kind === "line") stroke(scene, points.map((point) => at(point, frame)), colour, reach);
      if (kind === "trail") stroke(scene, upTo(frame + 1).map((i) => at(points[0], i)), colour, reach);
      if (kind === "disc") disc(scene, first, reach, colour);
      if (kind === "square") {
        scene.fillStyle = colour;
        scene.fillRect(first[0] - reach, first[1] - reach, 2 * reach, 2 * reach);
      }
    }
    marks.filter((mark) => mark.label).forEach((mark, row) => {
      disc(scene, [22, 26 + 30 * row], 8, mark.colour);
      write(scene, mark.label, 40, 26 + 30 * row);
    });
  }

  // For a task with no picture: a strip for each input and output.
  function drawTraces(frame) {
    const { width, height } = scene.canvas;
    const strip = height / reel.names.length;
    const x = (i) => 20 + ((width - 40) * i) / Math.max(film.frames - 1, 1);
    reel.names.forEach((name, n) => {
      const y = (i) => strip * (n + 0.95 - (0.65 * level(film.activity[n], i)) / 255);
      stroke(scene, upTo(film.frames).map((i) => [x(i), y(i)]), reel.colours[n], 3);
      write(scene, `${name}: ${value(film.activity[n], frame).toPrecision(2)}`, 20, strip * (n + 0.15));
    });
    stroke(scene, [[x(frame), 0], [x(frame), height]], "#1c1c1c", 2);
  }

  function drawNetwork(frame) {
    const places = reel.places.map(([x, y]) => [260 + 740 * x, 930 - 890 * y]);
    for (const [source, target, strength] of reel.links) {
      const [x, y] = places[source];
      const loop = upTo(17).map((i) => [x + 16 * Math.sin(i * 0.393), y - 30 + 16 * Math.cos(i * 0.393)]);
      const points = source === target ? loop : [places[source], places[target]];
      stroke(brain, points, strength < 0 ? "#0072B255" : "#33333355", 0.6 + 3 * Math.abs(strength));
    }
    places.forEach((place, n) => {
      disc(brain, place, 20, reel.colours[n]);
      disc(brain, place, 17, "#fff");
      const activity = value(film.activity[n], frame);
      const radius = 17.5 * Math.sqrt(Math.min(Math.abs(activity), 1));
      disc(brain, place, radius, activity < 0 ? "#555" : reel.colours[n]);
      if (n >= reel.names.length) return;
      const [shift, side] = n < reel.inputs ? [-30, "right"] : [30, "left"];
      write(brain, reel.names[n], place[0] + shift, place[1] - 12, side);
      write(brain, activity.toFixed(2), place[0] + shift, place[1] + 14, side);
    });
  }

  function draw() {
    const frame = slider.valueAsNumber;
    for (const pen of [scene, brain]) pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
    if (film.picture) drawPicture(film.picture, frame);
    else drawTraces(frame);
    drawNetwork(frame);
    byId("step").value = `step ${frame * film.every}`;
  }

  // Offers `choices`, keeps the present one if it is among them, and returns what is chosen.
  function offer(id, choices) {
    const [menu, texts] = [byId(id), [...new Set(choices.map(String))]];
    const chosen = texts.includes(menu.value) ? menu.value : texts[0];
    menu.replaceChildren(...texts.map((text) => new Option(text, text, false, text === chosen)));
    return chosen;
  }

  function choose() {
    let left = reels;
    for (const key of ["condition", "run", "generation"]) {
      const chosen = offer(key, left.map((each) => each[key]));
      left = left.filter((each) => String(each[key]) === chosen);
    }
    [reel] = left;
    film = reel.films[offer("episode", upTo(reel.films.length))];
    slider.max = film.frames - 1;
    byId("scores").textContent = `This episode: ${film.scores}`;
    draw();
  }

  function play(on) {
    clearInterval(timer);
    const advance = () => {
      slider.value = (slider.valueAsNumber + 1) % film.frames;
      draw();
    };
    timer = on ? setInterval(advance, 40) : null;
    byId("play").textContent = on ? "Pause" : "Play";
  }

  for (const menu of document.querySelectorAll("#replay select")) menu.onchange = choose;
  byId("play").onclick = () => play(!timer);
  slider.oninput = () => {
    play(false);
    draw();
  };
  choose();
})();
