import type { Tenant } from "./tenant.ts";
import type { Gateways, TenantApp } from "./vendors.ts";

/** Each vendor's SDK is large, and is loaded only when it is used. */
export const openTenant = async (app: TenantApp, gateways: Gateways, signal: AbortSignal): Promise<Tenant> =>
  app.kind === "microsoft"
    ? (await import("./microsoft/tenant.ts")).microsoftTenant(app, { gateway: gateways.MICROSOFT_API_URL, signal })
    : (await import("./google/tenant.ts")).googleTenant(app, { gateway: gateways.GOOGLE_API_URL, signal });
