// The menus, and who is signed in. On a narrow screen they are a drawer.
import { LogOut, Mail, Menu as MenuIcon, SquarePen } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import type { Session } from "../api/console/sign-in.ts";
import { RecentConversations } from "./pages/ask/conversations.tsx";
import { ADMIN_PAGES, OWN_PAGES, type Page } from "./pages.ts";
import { Action } from "./parts/actions.tsx";
import { Avatar } from "./parts/avatar.tsx";

export const Logo = () => (
  <span class="logo">
    <Mail />
  </span>
);

const Brand = () => (
  <a class="brand" href="#/">
    <Logo /> Postbag
  </a>
);

const entriesOf = (pages: Record<string, Page>, current: string) =>
  Object.entries(pages).map(
    ([name, { title, icon: Icon }]) =>
      Icon && (
        <a key={name} href={`#/${name}`} aria-current={name === current ? "page" : undefined}>
          <Icon /> {title}
        </a>
      ),
  );

interface SidebarProps {
  /** The page whose entry is highlighted. */
  current: string;
  /** The second part of the page's address. */
  id: string;
  session: Session;
  signOut(): Promise<void>;
}

export function Sidebar({ current, id, session: { email, admin }, signOut }: SidebarProps) {
  const conversation = current === "ask" ? id : "";
  const drawer = useRef<HTMLDivElement>(null);
  useEffect(() => {
    drawer.current?.addEventListener(
      "click",
      ({ target }) => (target as Element).closest("a") && drawer.current?.hidePopover(),
    );
  }, []);
  return (
    <header>
      <div class="bar">
        <button type="button" class="icon" aria-label="Menu" popovertarget="sidebar">
          <MenuIcon />
        </button>
        <Brand />
        <a class="button icon" href="#/ask" aria-label="New conversation">
          <SquarePen />
        </a>
      </div>
      <div ref={drawer} id="sidebar" class="sidebar" popover="auto">
        <Brand />
        <div class="menus">
          <nav aria-label="Your mail">{entriesOf(OWN_PAGES, conversation ? "" : current)}</nav>
          {admin && (
            <nav aria-label="Admin">
              <h2>Admin</h2>
              {entriesOf(ADMIN_PAGES, current)}
            </nav>
          )}
          <RecentConversations current={conversation} />
        </div>
        <div class="account">
          <Avatar name={email} />
          <span class="clipped" title={email}>
            {email}
          </span>
          <Action label="Sign out" icon={LogOut} iconOnly run={signOut} />
        </div>
      </div>
    </header>
  );
}
