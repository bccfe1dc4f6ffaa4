export { followDeletions } from "./retention.ts";
