// What a directory may ask before it provisions (RFC 7643, 5 to 7).
import * as z from "zod";
import type { Stored } from "../../accounts/scim/resource.ts";

export const MAX_RESULTS = 1000;

export const urnOf = (name: string): string => `urn:ietf:params:scim:schemas:core:2.0:${name}`;

export const SERVICE_PROVIDER_CONFIG = {
  schemas: [urnOf("ServiceProviderConfig")],
  patch: { supported: true },
  filter: { supported: true, maxResults: MAX_RESULTS },
  bulk: { supported: false, maxOperations: 0, maxPayloadSize: 0 },
  changePassword: { supported: false },
  sort: { supported: false },
  etag: { supported: false },
  authenticationSchemes: [{ type: "oauthbearertoken", name: "Bearer token", description: "POSTBAG_SCIM_TOKEN" }],
};

export const resourceTypeOf = (name: string) => ({
  schemas: [urnOf("ResourceType")],
  id: name,
  name,
  endpoint: `/${name}s`,
  schema: urnOf(name),
});

type JsonSchema = z.core.JSONSchema.JSONSchema;

function attributesIn({ properties = {}, required = [] }: JsonSchema): object[] {
  return Object.entries(properties as Record<string, JsonSchema>).map(([name, property]) => {
    const item = (property.items ?? property) as JsonSchema;
    return {
      name,
      type: item.properties ? "complex" : item.type === "string" ? "string" : "boolean",
      multiValued: property.type === "array",
      required: required.includes(name),
      caseExact: false,
      mutability: "readWrite",
      returned: "default",
      subAttributes: item.properties && attributesIn(item),
    };
  });
}

export const schemaOf = (name: string, { schema }: Stored) => ({
  schemas: [urnOf("Schema")],
  id: urnOf(name),
  name,
  attributes: attributesIn(z.toJSONSchema(schema, { io: "input" })),
});
