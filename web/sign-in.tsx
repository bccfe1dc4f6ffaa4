import type { SignInOptions } from "../api/console/sign-in.ts";
import { Refusal } from "./client.ts";
import { Failure, Load } from "./parts/data.tsx";
import { useTitle } from "./parts/heading.tsx";
import { Logo } from "./sidebar.tsx";

const Ways = ({ openIdUrl, refusal }: SignInOptions) => (
  <>
    {refusal && <Failure error={new Error(refusal)} />}
    {openIdUrl && (
      <p>
        <a class="button" href={`${openIdUrl}?to=${encodeURIComponent(location.hash)}`}>
          Sign in with your company account
        </a>
      </p>
    )}
    <p>
      {openIdUrl ? "Or use a link" : "You sign in with a link"}: send <code>web</code> to the Postbag bot in Slack or
      Discord, or ask an admin for one.
    </p>
    <p class="muted">
      <small>
        On the server, <code>postbag console</code> prints an admin's link.
      </small>
    </p>
  </>
);

export function SignIn({ note, error }: { note: string; error: Error | undefined }) {
  useTitle("Sign in");
  return (
    <main class="sign-in">
      <Logo />
      <hgroup>
        <h1>Postbag</h1>
        <p>Ask your mail a question, and get a short answer with the mails that prove it.</p>
      </hgroup>
      <article>
        {error instanceof Refusal ? <Failure error={error} /> : <p role="status">{note}</p>}
        <Load<SignInOptions> from="/console/sign-in" once>
          {(options) => <Ways {...options} />}
        </Load>
      </article>
    </main>
  );
}
