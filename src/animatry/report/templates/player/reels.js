// The reels that report/player.py chose: how one is found, and how two compare.

const { reels, blobs, pair, colours: roleColours, most_traces: mostTraces } = JSON.parse(
  document.getElementById("player-data").textContent,
);
const champions = reels.filter((reel) => reel.champion);
const representatives = champions.filter((reel) => reel.representative);

const sameRun = (one, other) => one.condition === other.condition && one.run === other.run;
const reelsOfRun = (reel) => reels.filter((each) => sameRun(each, reel));

// What names a reel, even in a later edition of the page.
const choiceOf = ({ condition, run, generation, champion }) => ({ condition, run, generation, champion });

// The reel that comes nearest to a choice.
function reelFor(choice) {
  const ofCondition = champions.filter((reel) => reel.condition === choice.condition);
  const champion =
    ofCondition.find((reel) => reel.run === choice.run) ??
    ofCondition.find((reel) => reel.representative) ??
    ofCondition[0] ??
    champions[0];
  if (choice.champion) return champion;
  const distance = (reel) => Math.abs(reel.generation - choice.generation);
  return reelsOfRun(champion).reduce((nearest, reel) => (distance(reel) < distance(nearest) ? reel : nearest));
}

// The champions of the pair that the page's answer compares. Failing that, those of the first two
// conditions of one task, or of any two. With one condition, its first generation and its champion.
function openingPair() {
  const named = pair.flatMap((name) => representatives.filter((reel) => reel.condition === name));
  if (named.length === 2) return named;
  const [first, ...others] = representatives.length ? representatives : champions;
  const second = others.find((reel) => reel.task.digest === first.task.digest) ?? others[0];
  return second ? [first, second] : [reelsOfRun(first)[0], first];
}

// Whether two reels' films are of the same episode, in words.
function matchOf(one, other, episode) {
  const [ours, theirs] = [one.episodes[episode], other.episodes[episode]];
  const sameDraws = sameRun(one, other) || (ours !== undefined && ours === theirs);
  if (one.task.digest !== other.task.digest) {
    const draws = sameDraws ? " They do share their start and their random draws." : "";
    return `This cannot be the same episode, because ${differences(one.task, other.task)}.${draws}`;
  }
  if (sameDraws) return "Both are in the same episode, with the same start and the same random draws.";
  if (ours && theirs) return "This is not the same episode: the two starts or their random draws differ.";
  return "This may not be the same episode, since an earlier version filmed each run in episodes of its own.";
}

function differences(one, other) {
  const theirs = new Map(other.settings);
  const apart = one.settings.filter(([key, value]) => theirs.has(key) && theirs.get(key) !== value);
  if (apart.some(([key]) => key === "name")) return "the tasks are of different kinds";
  const named = apart.slice(0, 3).map(([key, value]) => `${key} (${value} against ${theirs.get(key)})`);
  if (apart.length > named.length) named.push(`${apart.length - named.length} more`);
  return named.length ? `the tasks differ in ${new Intl.ListFormat("en").format(named)}` : "the tasks differ";
}
