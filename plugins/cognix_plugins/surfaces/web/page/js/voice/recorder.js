// Records the microphone, in a format that the service can read.

const FORMATS = ["audio/webm;codecs=opus", "audio/ogg;codecs=opus"];

const format = () => FORMATS.find((type) => window.MediaRecorder?.isTypeSupported(type));

/** Why this browser cannot record, if it cannot. */
export function recordingProblem() {
  if (!navigator.mediaDevices) return "The microphone needs an HTTPS address.";
  return format() ? null : "This browser cannot record Opus audio.";
}

/** Start recording. Gives the function that ends it, frees the microphone and gives base64. */
export async function record() {
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    const missing = error.name === "NotFoundError";
    throw new Error(
      missing ? "No microphone was found." : "Allow the microphone for this site, then try again.",
    );
  });
  const recorder = new MediaRecorder(microphone, { mimeType: format() });
  const recorded = new Promise(
    (resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)),
  );
  recorder.start();
  return async () => {
    recorder.stop();
    for (const track of microphone.getTracks()) track.stop();
    return base64(await recorded);
  };
}

function base64(blob) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.readAsDataURL(blob);
  });
}
