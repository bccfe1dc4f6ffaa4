import * as z from "zod";
import { GROUP_PREFIX } from "../core/chat-schemas.ts";
import { parse } from "../core/parse.ts";

export const GroupName = z
  .string()
  .trim()
  .normalize()
  .toLowerCase()
  .regex(
    /^(?=.*[\p{L}\p{N}_-])[^\s\p{Cc}]{1,260}$/u,
    "must be one word of up to 260 characters, with a letter or a digit",
  );

/** What tells one group from another in a directory or a spreadsheet. Only letter case and spacing do not. */
export const titleKeyOf = (title: string): string => title.trim().normalize().toLowerCase().replace(/\s+/g, " ");

const slugOf = (title: string): string => titleKeyOf(title).replaceAll(" ", "-");

/** A title's name here. Every sign is kept, so "C++ Team" is c++-team and "C# Team" is c#-team. */
export const groupNameOf = (title: string): string => parse(GroupName, slugOf(title), `The group "${title}"`);

export const isNameable = (title: string): boolean => GroupName.safeParse(slugOf(title)).success;

/** The group's name, if `text` is "group:" and a name. */
export const groupIn = (text: string): string | undefined =>
  text.toLowerCase().startsWith(GROUP_PREFIX) ? text.slice(GROUP_PREFIX.length) : undefined;
