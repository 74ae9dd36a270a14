// Records speech for the pilot to transcribe. The browser's own recogniser would need the internet.

const RATE = 16_000;
const LONGEST_MS = 25_000;

/**
 * At its limit the microphone is switched off, but only `ended` gives the recording away.
 * @param {Promise<unknown>} ended @param {() => void} onBegun @param {() => void} onFull @returns {Promise<Blob>}
 */
export async function record(ended, onBegun, onFull) {
  if (!navigator.mediaDevices) throw new Error("browsers offer it only over HTTPS or on localhost");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const recorder = new MediaRecorder(stream);
  /** @type {Promise<Blob>} */
  const recorded = new Promise(
    (resolve) => (recorder.ondataavailable = (event) => resolve(event.data)),
  );
  recorder.onstart = onBegun;
  recorder.start();
  const limit = new Promise((resolve) => setTimeout(resolve, LONGEST_MS, true));
  const full = await Promise.race([ended.then(() => false), limit]);
  recorder.stop();
  for (const track of stream.getTracks()) track.stop();
  if (full) onFull();
  await ended;
  return recorded;
}

/** @param {Blob} recording @returns {Promise<string>} 16-bit mono samples, in base64 */
export async function samplesOf(recording) {
  const context = new OfflineAudioContext(1, 1, RATE);
  const sound = await context.decodeAudioData(await recording.arrayBuffer());
  const samples = Int16Array.from(
    sound.getChannelData(0),
    (value) => 32_767 * Math.max(-1, Math.min(1, value)),
  );
  return btoa(
    Array.from(new Uint8Array(samples.buffer), (byte) => String.fromCharCode(byte)).join(""),
  );
}
