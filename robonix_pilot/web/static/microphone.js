// Records speech for the pilot to transcribe. The browser's own recogniser would need the internet.

const RATE = 16_000;
const LONGEST_MS = 25_000;

/** @param {Promise<unknown>} ended @returns {Promise<string>} 16-bit mono samples, in base64 */
export async function record(ended) {
  if (!navigator.mediaDevices) throw new Error("browsers offer it only over HTTPS or on localhost");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const recorder = new MediaRecorder(stream);
  /** @type {Promise<Blob>} */
  const recorded = new Promise(
    (resolve) => (recorder.ondataavailable = (event) => resolve(event.data)),
  );
  recorder.start();
  await Promise.race([ended, new Promise((resolve) => setTimeout(resolve, LONGEST_MS))]);
  recorder.stop();
  for (const track of stream.getTracks()) track.stop();

  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(
    await (await recorded).arrayBuffer(),
  );
  const samples = Int16Array.from(
    sound.getChannelData(0),
    (value) => 32_767 * Math.max(-1, Math.min(1, value)),
  );
  return btoa(
    Array.from(new Uint8Array(samples.buffer), (byte) => String.fromCharCode(byte)).join(""),
  );
}
