// Plays recorded films, one or two at a time, on one clock. It simulates nothing.

const TICKS_A_SECOND = 25;
const [FEWEST_SECONDS, MOST_SECONDS] = [3, 12]; // for which an episode plays
const PRINTED_WIDTH = 320; // of a screen that has half of the paper
const SWITCHES = ["compare", "neurons"];

const section = document.getElementById("replay");
const control = (name) => section.querySelector(`.player-bar [name=${name}]`);

// All that the reader has chosen. The controls are set from it, and it is kept in the history,
// since after Back and Forward a browser would restore the menus but not the film.
const opening = openingPair();
const state = history.state?.player ?? {
  choices: opening.map(choiceOf),
  episode: 0,
  compare: opening[0] !== opening[1],
  neurons: false,
};
const sides = [...section.querySelectorAll(".player-side")].map(
  (root, i) => new Side(root, (reel) => change({ choices: state.choices.with(i, choiceOf(reel)) })),
);
// The position may lie past the last step, where it stays at the end of whichever film is chosen.
const clock = { position: Infinity, lastStep: 0, timer: null, inView: true };
let shown = [];
let changesAsked = 0;

async function change(changes) {
  Object.assign(state, changes);
  const asked = ++changesAsked;
  section.setAttribute("aria-busy", true);
  const chosen = state.choices.slice(0, state.compare ? 2 : 1).map(reelFor);
  const episodes = Math.min(...chosen.map((reel) => reel.films.length));
  const episode = Math.min(state.episode, episodes - 1);
  const films = await Promise.all(chosen.map((reel) => unpackFilm(reel.films[episode], blobs)));
  if (asked !== changesAsked) return;

  shown = sides.slice(0, chosen.length);
  sides[1].root.hidden = !state.compare;
  shown.forEach((side, i) => side.show(chosen[i], films[i], state.neurons));
  offer(control("episode"), upTo(episodes).map((i) => [i, i]), episode);
  for (const name of SWITCHES) control(name).checked = state[name];
  section.querySelector(".player-key").replaceChildren(...keyOf(films));
  announce(state.compare ? matchOf(...chosen, episode) : "");
  control("step").max = clock.lastStep = Math.max(...films.map((film) => film.lastStep));
  draw();
  section.setAttribute("aria-busy", false);
  remember();
}

const remember = () => history.replaceState({ ...history.state, player: state }, "");

// A screen reader speaks whatever is written here, so the same words are not written again.
function announce(words) {
  const status = section.querySelector(".player-match");
  if (status.textContent !== words) status.textContent = words;
}

function keyOf(films) {
  const keys = new Map(films.flatMap((film) => film.picture?.keys ?? []).map((key) => [`${key}`, key]));
  return [...keys.values()].map(([kind, colour, label]) => {
    const [entry, swatch] = [element("span"), element("i", { className: kind })];
    swatch.style.background = colour;
    entry.append(swatch, label);
    return entry;
  });
}

const currentStep = () => Math.floor(Math.min(clock.position, clock.lastStep));

function draw(fixedWidth) {
  const step = currentStep();
  for (const side of shown) side.draw(step, clock.lastStep, fixedWidth);
  control("step").value = step;
  control("clock").value = `step ${step}`;
}

// It rests for a second at the end before it starts again.
function tick() {
  if (!clock.inView) return;
  const [before, steps] = [currentStep(), clock.lastStep + 1];
  const stepsASecond = steps / clamp(steps / TICKS_A_SECOND, FEWEST_SECONDS, MOST_SECONDS);
  clock.position += stepsASecond / TICKS_A_SECOND;
  if (clock.position > steps + stepsASecond) clock.position = 0;
  if (currentStep() !== before) draw();
}

function play(on) {
  clearInterval(clock.timer);
  clock.timer = on ? setInterval(tick, 1000 / TICKS_A_SECOND) : null;
  control("play").textContent = on ? "Pause" : "Play";
}

function pauseAt(step) {
  play(false);
  clock.position = step < clock.lastStep ? step : Infinity;
}

control("play").onclick = () => play(!clock.timer);
control("step").oninput = ({ target }) => {
  pauseAt(target.valueAsNumber);
  draw();
};
control("episode").onchange = ({ target }) => change({ episode: Number(target.value) });
for (const name of SWITCHES) control(name).onchange = ({ target }) => change({ [name]: target.checked });

// The end of an episode makes the best still, since its trails are whole.
addEventListener("beforeprint", () => {
  if (clock.timer) pauseAt(Infinity);
  draw(PRINTED_WIDTH * (state.compare || state.neurons ? 1 : 2));
});
addEventListener("afterprint", () => draw());
addEventListener("hashchange", remember); // a link within the page begins an entry with no state
new ResizeObserver(() => draw()).observe(section.querySelector(".player-bar"));
new IntersectionObserver((entries) => (clock.inView = entries.at(-1).isIntersecting)).observe(section);

if (!matchMedia("(prefers-reduced-motion: reduce)").matches) {
  clock.position = 0;
  play(true);
}
change({});
