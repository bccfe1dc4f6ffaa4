import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children: ComponentChildren;
}

/** What a page shows when it has nothing to list. */
export const Empty = ({ icon: Icon, title, children }: EmptyProps) => (
  <div class="empty">
    <Icon />
    <h2>{title}</h2>
    {children}
  </div>
);
