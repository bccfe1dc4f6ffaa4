// The limits on imported mail. Each is well above what people really have. docs/importing.md lists them.
const MB = 1024 * 1024;

export const MAX_MAIL_BYTES = 150 * MB;
export const TOO_LARGE = `larger than the limit of ${MAX_MAIL_BYTES / MB} MB for one mail`;

/** The most distinct words that are indexed of one mail. Meilisearch refuses a huge document, which would stop indexing. */
export const MAX_DISTINCT_WORDS = 1_000_000;

export const MAX_MAIL_DEPTH = 10;
export const MAX_ARCHIVE_DEPTH = 3;

/** The bytes that one file may unpack to, with all the archives inside it. */
export const maxExpansion = (bytes: number): number => 256 * MB + 200 * bytes;
export const TOO_EXPANDED = "it unpacks to more than the limit of 200 times its size, plus 256 MB";

export const MAX_ATTACHMENT_CHARACTERS = 1_000_000;
export const MAX_CHARACTERS_OF_ALL_ATTACHMENTS = 5_000_000;
export const MAX_DOCUMENT_BYTES = 256 * MB;
/** The bytes that an attached zip or Office file may unpack to. */
export const maxAttachmentExpansion = (bytes: number): number => 16 * MB + 100 * bytes;
export const TOO_EXPANDED_ATTACHMENT = "it unpacks to more than the limit of 100 times its size, plus 16 MB";
/** For all the zips of one mail together. */
export const MAX_ZIP_BYTES = 100 * MB;
export const MAX_ZIP_ENTRIES = 1000;
export const MAX_EXTRACTION_SECONDS = 60;
export const MAX_EXTRACTION_HEAP_MB = 512;
export const MAX_OCR_PAGES = 100;

/** A directory that has failed for this long may have unknown leavers, so its people wait until it is read again. */
export const DIRECTORY_GRACE_HOURS = 24;
