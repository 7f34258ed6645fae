// One controller's half of the player: its menus, its screens and its caption.

const LETTERS_IN_A_MENU = 26; // on a phone. Longer names are also written out below it

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Each choice is a value and its text.
function offer(menu, choices, chosen) {
  menu.replaceChildren(...choices.map(([value, text]) => new Option(text, value, false, value === chosen)));
}

const runName = ({ run, standing }) => (standing ? `${run} (${standing})` : `${run}`);
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const stopName = ({ champion, generation }) =>
  champion ? "★" : generation < 1e4 ? generation : compact.format(generation);

class Side {
  // `onChoice` is given the reel that the reader asks for.
  constructor(root, onChoice) {
    this.root = root;
    const [conditions, runs, generations] = root.querySelectorAll("select, input");
    Object.assign(this, { conditions, runs, generations });
    const choose = (changes) => onChoice(reelFor({ ...choiceOf(this.reel), ...changes }));
    conditions.onchange = () => choose({ condition: conditions.value, run: null });
    runs.onchange = () => choose({ run: Number(runs.value) });
    generations.oninput = () => onChoice(reelsOfRun(this.reel)[generations.valueAsNumber]);
  }

  part(name) {
    return this.root.querySelector(`.player-${name}`);
  }

  // Sets every control and caption from the reel, so that none can disagree with the film.
  show(reel, film, withNeurons) {
    Object.assign(this, { reel, film });
    const names = [...new Set(champions.map((each) => each.condition))];
    const runs = champions.filter((each) => each.condition === reel.condition);
    offer(this.conditions, names.map((name) => [name, name]), reel.condition);
    offer(this.runs, runs.map((each) => [each.run, runName(each)]), reel.run);

    const stops = reelsOfRun(reel);
    this.generations.max = stops.length - 1;
    this.generations.value = stops.indexOf(reel);
    this.generations.setAttribute("aria-valuetext", reel.role);
    this.part("stops").replaceChildren(...stops.map((each) => element("span", { textContent: stopName(each) })));

    const title = `${reel.condition}, run ${runName(reel)}`;
    const reduced = film.reduced ? " The film has lost some frames or detail, to keep the page small." : "";
    this.part("title").textContent = title;
    this.part("title").classList.toggle("long", names.some((name) => name.length > LETTERS_IN_A_MENU));
    this.part("role").textContent = reel.role;
    this.part("scores").textContent = `In this episode: ${film.scores}.${reduced}`;
    this.part("scene").setAttribute("aria-label", `The episode of ${title}. ${reel.role}`);
    this.part("neurons").setAttribute("aria-label", `The neurons of ${title}. ${reel.role}`);
    this.part("neurons").hidden = !withNeurons;
  }

  // An episode that ends before the clock does stays at its last frame.
  draw(step, lastStep, fixedWidth) {
    const { reel, film } = this;
    const frame = Math.min(Math.floor(step / film.every), film.frames - 1);
    const [scene, neurons] = [this.part("scene"), this.part("neurons")];
    const width = fixedWidth ?? scene.clientWidth;
    if (!width) return;
    drawScene(scene, width, reel.drawing, film, frame, lastStep);
    const ended = film.picture && step >= film.frames * film.every;
    if (ended) write(scene.getContext("2d"), "This episode has ended.", width / 2, 12, "center");
    if (!neurons.hidden) drawNeurons(neurons, width, reel.drawing, film, frame);
  }
}
