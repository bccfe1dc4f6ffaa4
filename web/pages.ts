import {
  Activity,
  Bell,
  CircleHelp,
  Dumbbell,
  History as HistoryIcon,
  Inbox,
  LayoutDashboard,
  ListChecks,
  type LucideIcon,
  ScrollText,
  Search as SearchIcon,
  SquarePen,
  Sun,
  ThumbsUp,
  Users,
} from "lucide-preact";
import type { VNode } from "preact";
import { AnswerPage, Ask } from "./pages/ask.tsx";
import { Audit } from "./pages/audit.tsx";
import { DailyBrief } from "./pages/brief.tsx";
import { Episodes } from "./pages/episodes.tsx";
import { Golden } from "./pages/golden.tsx";
import { Group } from "./pages/group.tsx";
import { History } from "./pages/history.tsx";
import { Mailboxes } from "./pages/mailboxes.tsx";
import { Overview } from "./pages/overview.tsx";
import { People } from "./pages/people.tsx";
import { Run } from "./pages/run.tsx";
import { Runs } from "./pages/runs.tsx";
import { Search } from "./pages/search.tsx";
import { Thread } from "./pages/thread.tsx";
import { Unanswered, Votes } from "./pages/votes.tsx";
import { Watches } from "./pages/watches.tsx";

export interface Page {
  title: string;
  Body(props: { id: string }): VNode;
  /** Puts the page in the menu. */
  icon?: LucideIcon;
  /** The menu entry to highlight, for a page that is not in the menu itself. */
  under?: string;
  /** The body has the page's heading, which otherwise is the title. */
  hasHeading?: true;
}

/** The pages, by the first part of the URL's fragment. The second part is an id. */
export const OWN_PAGES: Record<string, Page> = {
  ask: { title: "New conversation", Body: Ask, icon: SquarePen, hasHeading: true },
  answer: { title: "Answer", Body: AnswerPage, under: "answers", hasHeading: true },
  search: { title: "Search", Body: Search, icon: SearchIcon, hasHeading: true },
  mail: { title: "Mail", Body: Thread, under: "search", hasHeading: true },
  brief: { title: "Daily brief", Body: DailyBrief, icon: Sun },
  watches: { title: "Watches", Body: Watches, icon: Bell },
  answers: { title: "Past answers", Body: History, icon: HistoryIcon },
};

export const ADMIN_PAGES: Record<string, Page> = {
  "": { title: "Overview", Body: Overview, icon: LayoutDashboard },
  mailboxes: { title: "Mailboxes", Body: Mailboxes, icon: Inbox, hasHeading: true },
  people: { title: "People", Body: People, icon: Users },
  votes: { title: "Votes", Body: Votes, icon: ThumbsUp },
  unanswered: { title: "Unanswered", Body: Unanswered, icon: CircleHelp },
  golden: { title: "Golden questions", Body: Golden, icon: ListChecks },
  runs: { title: "Runs", Body: Runs, icon: Dumbbell },
  run: { title: "Run", Body: Run, under: "runs" },
  episodes: { title: "Episodes", Body: Episodes, icon: Activity },
  group: { title: "Episodes side by side", Body: Group, under: "episodes" },
  audit: { title: "Audit log", Body: Audit, icon: ScrollText },
};
