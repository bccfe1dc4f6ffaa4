import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";

/** What a page shows when it has nothing to list. */
export const Empty = ({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}): VNode => (
  <div class="empty">
    <Icon />
    <h2>{title}</h2>
    {children}
  </div>
);
