/** A web link in running text, without the punctuation after it. */
export const WEB_LINK = /https?:\/\/[^\s<>"|]*[^\s<>"|.,;:!?()[\]*~'’”]/i;

/**
 * Cuts a delivered answer into text and links, which stand at the odd positions. The agent has disarmed every link that
 * a cited mail does not hold, so those that are left may be made to work.
 */
export const splitAtLinks = (answer: string): string[] => answer.split(new RegExp(`(${WEB_LINK.source})`, "i"));
