// What stands around every page.
import type { Session } from "../api/console/sign-in.ts";
import { ADMIN_PAGES, OWN_PAGES, type Page } from "./pages.ts";
import { Heading } from "./parts/heading.tsx";
import { Uploads } from "./parts/uploads.tsx";
import { Sidebar } from "./sidebar.tsx";
import "./frame.css";

const deadEnd = (title: string): Page => ({
  title,
  Body: () => (
    <a class="button" href="#/">
      Go to the start page
    </a>
  ),
});
const MISSING = deadEnd("There is no such page");
const FORBIDDEN = deadEnd("This page is for admins");

/** The API checks every request itself. This only spares an employee a page of refusals. */
function pageFor(name: string, isAdmin: boolean): Page {
  const among = (pages: Record<string, Page>) => (Object.hasOwn(pages, name) ? pages[name] : undefined);
  const adminPage = among(ADMIN_PAGES);
  return among(OWN_PAGES) ?? (adminPage ? (isAdmin ? adminPage : FORBIDDEN) : MISSING);
}

interface FrameProps {
  name: string;
  id: string;
  session: Session;
  /** Something to say above the page. */
  notice?: string | undefined;
  signOut(): Promise<void>;
}

export function Frame({ name: given, id, session, notice, signOut }: FrameProps) {
  const name = given || (session.admin ? "" : "ask");
  const { title, Body, under = name, hasHeading } = pageFor(name, session.admin);
  return (
    <>
      <Sidebar current={under} id={id} session={session} signOut={signOut} />
      <main key={name} class={Object.hasOwn(ADMIN_PAGES, name) ? undefined : "narrow"}>
        {notice && (
          <p class="callout warn" role="status">
            {notice}
          </p>
        )}
        {!hasHeading && <Heading>{name === "run" && session.admin ? `${title} ${id}` : title}</Heading>}
        <Body id={id} />
      </main>
      {session.admin && <Uploads />}
    </>
  );
}
