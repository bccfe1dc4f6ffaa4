// Files on their way to the server. An upload goes on, and stays in view, whichever page is open.
import { X } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { csrfToken, refusalOf } from "../client.ts";
import { Failure } from "./data.tsx";
import { percent } from "./format.tsx";
import "./uploads.css";

interface Upload {
  name: string;
  sending: XMLHttpRequest;
  /** How much has been sent, from 0 to 1. */
  share: number;
  /** Its form is gone, so its end has to be told in the tray. */
  hasLeftPage?: boolean;
  ending?: string | Error;
}

const uploads = new Set<Upload>();
const CHANGED = "postbag-uploads";
const redraw = (): boolean => dispatchEvent(new Event(CHANGED));

addEventListener("hashchange", () => {
  for (const each of uploads) each.hasLeftPage = true;
});
addEventListener("beforeunload", (event) => {
  if ([...uploads].some(({ ending }) => !ending)) event.preventDefault();
});

/** Unlike `fetch`, XMLHttpRequest reports progress. The file is streamed from disk. */
async function post(route: string, file: File, upload: Upload): Promise<string> {
  const { sending } = upload;
  sending.open("POST", `..${route}`);
  sending.setRequestHeader("content-type", "application/octet-stream");
  sending.setRequestHeader("x-csrf-token", csrfToken());
  sending.upload.onprogress = ({ loaded, total }) => {
    upload.share = total ? loaded / total : 1;
    redraw();
  };
  await new Promise((resolve, reject) => {
    sending.onload = resolve;
    sending.onabort = () => reject(new Error("The upload was cancelled."));
    sending.onerror = () => reject(new Error("The upload broke off. Check your connection, and send the file again."));
    sending.send(file);
  });
  const { status, responseText } = sending;
  if (status >= 400) throw await refusalOf(new Response(responseText, { status }));
  return responseText;
}

/** Sends a file as a request's whole body. `done` is what the tray says of it, if the user has left the page by then. */
export async function upload<Output>(route: string, file: File, done: string): Promise<Output> {
  const own: Upload = { name: file.name, sending: new XMLHttpRequest(), share: 0 };
  uploads.add(own);
  redraw();
  try {
    const output = JSON.parse(await post(route, file, own));
    own.ending = done;
    return output;
  } catch (error) {
    own.ending = error as Error;
    throw error;
  } finally {
    if (!own.hasLeftPage) uploads.delete(own);
    redraw();
  }
}

function Entry({ upload }: { upload: Upload }) {
  const { name, sending, share, ending } = upload;
  return (
    <div class="upload">
      <div>
        <b class="text">{name}</b>
        {ending instanceof Error ? (
          <Failure error={ending} />
        ) : ending ? (
          <p role="status">{ending}</p>
        ) : (
          <label class="muted">
            {percent(share)} sent. Keep this tab open.
            <progress value={share} max={1} />
          </label>
        )}
      </div>
      {/* Once all of the file has arrived, the server goes on with it whatever the browser does. */}
      {(ending || share < 1) && (
        <button
          type="button"
          class="icon"
          aria-label={ending ? `Dismiss ${name}` : `Cancel the upload of ${name}`}
          onClick={() => (ending ? uploads.delete(upload) && redraw() : sending.abort())}
        >
          <X />
        </button>
      )}
    </div>
  );
}

export function Uploads() {
  const [shown, setShown] = useState([...uploads]);
  useEffect(() => {
    const follow = (): void => setShown([...uploads]);
    addEventListener(CHANGED, follow);
    return () => removeEventListener(CHANGED, follow);
  }, []);
  return shown.length ? (
    <section class="uploads" aria-label="Uploads">
      {shown.map((each) => (
        <Entry key={each} upload={each} />
      ))}
    </section>
  ) : null;
}
