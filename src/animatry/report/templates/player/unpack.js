// Unpacks a film's arrays, which report/packing.py packed.

const upTo = (count) => Array.from({ length: count }, (_, i) => i);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Gives `level(frame, i)` and `value(frame, i)`, where i counts through all but the first axis.
async function unpack(series, blobs) {
  const { shape, bytes, low = 0, step = 1 } = series;
  const packed = Uint8Array.from(atob(blobs[series.blob]), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const count = planes.length / bytes;
  const width = count / shape[0];
  const levels = bytes === 1 ? planes : new (bytes === 2 ? Uint16Array : Uint32Array)(count);
  for (let byte = 0; bytes > 1 && byte < bytes; byte++) {
    for (let i = 0; i < count; i++) levels[i] |= planes[byte * count + i] << (8 * byte);
  }
  for (let i = width; i < count; i++) levels[i] += levels[i - width];
  const stride = shape[0] > 1 ? width : 0;
  const level = (frame, i) => levels[frame * stride + i];
  const value = (frame, i) => (low[i] ?? low) + (step[i] ?? step) * level(frame, i);
  return { shape, levels, level, value, still: !stride, low, step };
}

// A copy of part of a film, with each series in it unpacked.
async function unpackAll(part, blobs) {
  if (typeof part !== "object") return part;
  if ("blob" in part) return unpack(part, blobs);
  const copy = Array.isArray(part) ? [] : {};
  await Promise.all(
    Object.entries(part).map(async ([key, each]) => (copy[key] = await unpackAll(each, blobs))),
  );
  return copy;
}

// The film, whose activity also gives each neuron's `largest` size, its `share` of that, and its `text`.
async function unpackFilm(packed, blobs) {
  const film = await unpackAll(packed, blobs);
  const { low, step, value } = film.activity;
  const largest = low.map((least, n) => Math.max(Math.abs(least), Math.abs(least + 255 * step[n])));
  const share = (frame, n) => value(frame, n) / (largest[n] || 1);
  // Activity is packed in 255 steps, so further digits would be false.
  const text = (frame, n) => {
    const [number, digits] = [value(frame, n), step[n] ? Math.floor(-Math.log10(step[n])) : 2];
    return Math.abs(number) >= 1e5 ? number.toExponential(0) : `${+number.toFixed(clamp(digits, 0, 3))}`;
  };
  return { ...film, lastStep: (film.frames - 1) * film.every, activity: { value, largest, share, text } };
}
