import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import "@fontsource-variable/inter/wght.css";
import "./style.css";
import type { Session } from "../api/console/sign-in.ts";
import { openSession, Refusal, SESSION_IN_DOUBT, send } from "./client.ts";
import { Frame } from "./frame.tsx";
import { keepScrollPositions } from "./scroll.ts";
import { SignIn } from "./sign-in.tsx";

const place = (): string[] => location.hash.split("/").slice(1);

const isSignedOut = (error: Error): boolean => error instanceof Refusal && error.problem.status === 401;

interface State {
  session?: Session;
  /** Why there is no session, or why it is not the one that a link was for. Without either, the page is loading. */
  note?: string;
  error?: Error;
}

/** A link that no longer works leaves the browser's session as it is. */
async function enter(code?: string): Promise<State> {
  try {
    return { session: await openSession(code) };
  } catch (error) {
    const { session } = code ? await enter() : {};
    if (session) return { session, note: `That link is used or too old. You are still signed in as ${session.email}.` };
    return {
      note: "You are not signed in.",
      error: code || !isSignedOut(error as Error) ? (error as Error) : undefined,
    };
  }
}

function App() {
  const [[name = "", id = ""], setPlace] = useState(place);
  const [{ session, note, error }, setState] = useState<State>({});
  useEffect(() => {
    function follow(event?: Event): void {
      const [name, given] = place();
      const code = name === "sign-in" ? given : undefined;
      if (code) history.replaceState(history.state, "", "#/");
      if (code || !event) void enter(code).then(setState);
      else setState((was) => (was.session ? { session: was.session } : was));
      setPlace(place());
    }
    follow();
    addEventListener("hashchange", follow);
    addEventListener(SESSION_IN_DOUBT, () =>
      openSession().then(
        (session) => setState({ session }),
        (error) => isSignedOut(error) && setState({ note: "You are signed out." }),
      ),
    );
  }, []);

  async function signOut(): Promise<void> {
    // Another tab may have ended the session, or begun a new one.
    await openSession()
      .then(() => send("DELETE /console/session"))
      .catch((error) => isSignedOut(error) || Promise.reject(error));
    sessionStorage.clear();
    history.replaceState(history.state, "", "#/");
    setPlace(place());
    setState({ note: "You are signed out." });
  }

  if (session)
    return <Frame key={session.csrfToken} name={name} id={id} session={session} notice={note} signOut={signOut} />;
  return note ? (
    <SignIn note={note} error={error} />
  ) : (
    <main class="sign-in">
      <p aria-busy="true">Loading…</p>
    </main>
  );
}

keepScrollPositions();
render(<App />, document.body);
